/** The simulator's process. It serves each load on a port of its own. */
import { load } from "./library.js";
import { LENGTHS, LOADS, prose } from "./loads.js";

const { callTool, consult, createSimulator, say, think } = await load("testing");

function scriptOf({ steps }) {
  // The consult is in the last response, because LangChain alone cannot send advice back.
  return ({ step }) => [
    think(prose(LENGTHS.thought)),
    ...(step < steps
      ? [say(prose(LENGTHS.sentence)), callTool("read", { path: `file-${step}.go` })]
      : [consult(prose(LENGTHS.advice)), say(prose(LENGTHS.answer))]),
  ];
}

const urls = {};
for (const [name, { eventDelayMs, ...rest }] of Object.entries(LOADS)) {
  const simulator = createSimulator({ script: scriptOf(rest), eventDelayMs, record: false });
  urls[name] = (await simulator.listen()).url;
}
process.on("disconnect", () => process.exit());
process.send(urls);
