/** Starts the child processes, and checks that each run did all of its work. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { CONTENDERS } from "./contenders.js";
import { LOADS } from "./loads.js";
import { expectationOf } from "./script.js";

const TIME_LIMIT_MS = 90_000;

/** Children get an empty environment, so no key, proxy or tracing setting reaches a contender. */
function start(file, timeout, heapMb) {
  const execArgv = ["--expose-gc", ...(heapMb ? [`--max-old-space-size=${heapMb}`] : [])];
  return fork(new URL(file, import.meta.url), { env: {}, execArgv, timeout });
}

/** Gives a fresh process one job, and waits until it has ended. */
export async function runJob(file, job) {
  const child = start(file, TIME_LIMIT_MS, CONTENDERS[job.contender]?.heapMb);
  let result;
  child.once("message", (message) => (result = message)).send(job);
  await once(child, "close");
  return result ?? { error: child.killed ? `not done after ${TIME_LIMIT_MS / 1000} s` : "the process died" };
}

export function startServer() {
  const server = start("server.js");
  const ask = async (message) => {
    server.send(message);
    return (await once(server, "message"))[0];
  };
  return {
    stop: () => server.disconnect(),
    /** `record` keeps the simulator's log, from which the bill is priced. */
    async measure(job) {
      const { url } = await ask(job);
      const result = await runJob("client.js", { ...job, url });
      const { refusal, ...bill } = await ask({});
      return { ...result, ...bill, error: refusal ?? result.error ?? shortfall(job.load, result.seen) };
    },
  };
}

function shortfall(load, seen) {
  const expected = expectationOf(LOADS[load]);
  if (!isDeepStrictEqual(seen, expected))
    return `saw ${JSON.stringify(seen)}, not ${JSON.stringify(expected)}`;
}
