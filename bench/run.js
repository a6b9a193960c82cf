import { mkdirSync } from "node:fs";
import { cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { CONTENDERS } from "./contenders.js";
import { LOADS } from "./loads.js";
import { runJob, startServer } from "./processes.js";
import { printBills, printRepairs, printTimes } from "./report.js";
import { printTargets } from "./targets.js";

const CHOICES = { loads: [...Object.keys(LOADS), "repair"], contenders: Object.keys(CONTENDERS) };
const USAGE = `npm run bench -- [options]
  --loads A,B       ${CHOICES.loads.join(", ")}
  --contenders A,B  ${CHOICES.contenders.join(", ")}
  --repeats N       Runs behind each median. Default: 3, and fewer once a contender has spent 10 s on a load
  --profile DIR     Writes CPU profiles of send and stream there, which slows them`;

const PATIENCE_MS = 10_000;
const PEERS = ["runner", "ai-sdk", "langchain"].flatMap((peer) => [peer, `${peer}+adapter`]);
const TIMED = ["send", "stream", "send+middleware", "send+tracer", "runner+tracer", ...PEERS, "floor"];
const MEMORY = ["bounded", "waiting", "floor+client"];
const THREADED = {
  threaded: [...TIMED, ...MEMORY],
  scaling: ["send", "stream", "runner", "floor", ...MEMORY],
};
const BILLED = {
  bill: ["send", "runner", "tuned", "ai-sdk", "langchain"],
  cap: ["send", "per-turn", "tuned"],
};

function quit(problem) {
  console.error(`${problem}\n\n${USAGE}`);
  process.exit(2);
}

function readFlags() {
  const text = { type: "string" };
  const options = { loads: text, contenders: text, repeats: text, profile: text, help: { type: "boolean" } };
  try {
    return parseArgs({ options }).values;
  } catch (error) {
    return quit(error.message);
  }
}

function chosen(flag) {
  const names = flags[flag]?.split(",") ?? CHOICES[flag];
  const unknown = names.find((name) => !CHOICES[flag].includes(name));
  return unknown === undefined ? names : quit(`--${flag} has no "${unknown}".`);
}

function contendersOf(load) {
  const fitting = THREADED[load] ?? BILLED[load] ?? TIMED;
  return fitting.filter(
    (name) => contenders.includes(name) && !(LOADS[load].thread && CONTENDERS[name].lacksThreads),
  );
}

function profileOf(load, contender) {
  if (!flags.profile || CONTENDERS[contender].module !== "ours") return undefined;
  const folder = resolve(process.env.INIT_CWD ?? ".", flags.profile);
  mkdirSync(folder, { recursive: true });
  return resolve(folder, `${load}-${contender}.cpuprofile`);
}

/** Runs the names in turn, round after round, so that a busy spell of the machine falls on all alike. */
async function interleave(names, rounds, measure) {
  const runs = new Map(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, done] of runs) {
      const spentMs = done.reduce((sum, { wallMs }) => sum + wallMs, 0);
      if (done.some(({ error }) => error) || (!flags.repeats && spentMs > PATIENCE_MS)) continue;
      done.push(await measure(name));
    }
  }
  return Object.fromEntries([...runs].map(([name, done]) => [name, summarize(done)]));
}

function summarize(runs) {
  const { error, seen: _, ...fields } = runs.at(-1);
  if (error) return { error };
  const median = (field) => {
    const sorted = runs.map((run) => run[field]).sort((a, b) => a - b);
    return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  };
  return {
    runs: runs.length,
    ...Object.fromEntries(Object.keys(fields).map((field) => [field, median(field)])),
  };
}

const flags = readFlags();
if (flags.help) {
  console.log(USAGE);
  process.exit();
}
const [loads, contenders, repeats] = [chosen("loads"), chosen("contenders"), Number(flags.repeats ?? 3)];
if (!Number.isInteger(repeats) || repeats < 1) quit("--repeats must be a whole number from 1.");

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}. Dollars are simulated.`);
const server = startServer();
const results = {};
for (const load of loads) {
  if (load === "repair") {
    results.repair = await interleave([10_000, 100_000], repeats, (size) => runJob("repair.js", { size }));
    printRepairs(results.repair);
    continue;
  }
  const record = load in BILLED;
  results[load] = await interleave(contendersOf(load), record ? 1 : repeats, (contender) =>
    server.measure({ load, contender, record, profile: profileOf(load, contender) }),
  );
  (record ? printBills : printTimes)(load, results[load]);
}
server.stop();
printTargets(results);

// A peer's failure is a finding; any other is a fault of the library or of this benchmark.
const outcomes = Object.values(results).flatMap(Object.entries);
if (outcomes.some(([name, { error }]) => error && name !== "ai-sdk" && name !== "langchain"))
  process.exitCode = 1;
