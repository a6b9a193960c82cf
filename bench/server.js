/** The simulator's process. A load's name starts a fresh simulator, and the next message stops it. */
import { priceUsage } from "advisor-machine";
import { createSimulator } from "advisor-machine/testing";
import { LOADS } from "./loads.js";
import { scriptOf } from "./script.js";

let simulator;
let server;

process.on("disconnect", () => process.exit());
process.on("message", async ({ load, record }) =>
  process.send(await (load ? start(LOADS[load], record) : stop())),
);

async function start(load, record) {
  simulator = createSimulator({
    script: scriptOf(load),
    eventDelayMs: load.eventDelayMs,
    contextLimit: Number.MAX_SAFE_INTEGER,
    record,
  });
  server = await simulator.listen();
  return { url: server.url };
}

async function stop() {
  await server.close();
  const billed = simulator.requests.filter(({ usage }) => usage);
  return {
    refusal: simulator.refusals[0]?.refusal.message,
    costUsd: billed.reduce(
      (sum, { body, usage }) => sum + priceUsage({ model: body.model, usage }).costUsd,
      0,
    ),
    consults: billed.flatMap(({ delivered }) => delivered).filter(isAdvice).length,
  };
}

function isAdvice({ type, content }) {
  return type === "advisor_tool_result" && !content.error_code;
}
