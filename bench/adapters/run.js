/** What each adapter adds to its framework's CPU. Usage: npm run bench:adapters -- [--loop TEXT] [--load NAME] [--rounds N] */
import { execFileSync, fork } from "node:child_process";
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { BUILD } from "./library.js";
import { LOADS } from "./loads.js";
import { LOOPS } from "./loops.js";

const WARM_UP_ROUNDS = 3;

const { values } = parseArgs({
  options: {
    loop: { type: "string", default: "" },
    load: { type: "string" },
    rounds: { type: "string", default: "5" },
  },
});
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
// No process here may reach a real account, or send traces.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|LANGSMITH|LANGCHAIN)_/.test(name)),
);

function build() {
  const options = ["-p", path("../../tsconfig.build.json"), "--outDir", fileURLToPath(BUILD), "--noCheck"];
  execFileSync(process.execPath, [path("../../node_modules/typescript/bin/tsc"), ...options], {
    stdio: "inherit",
    env,
  });
  writeFileSync(new URL("package.json", BUILD), '{ "type": "module" }');
}

function nextMessage(child) {
  return new Promise((resolve, reject) => {
    const fail = (code) => reject(new Error(`A process of the benchmark exited with ${code}.`));
    child.once("exit", fail).once("message", (message) => {
      child.off("exit", fail);
      resolve(message);
    });
  });
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

/** The two sides take turns, so that both meet the same noise. */
async function compare(loop, load, url) {
  const sides = [false, true].map((adapted) => ({
    child: fork(path("client.js"), [JSON.stringify({ loop, load, url, adapted })], { env }),
    times: [],
  }));
  await Promise.all(sides.map(({ child }) => nextMessage(child)));
  for (let round = 0; round < WARM_UP_ROUNDS + Number(values.rounds); round++) {
    for (const { child, times } of sides) {
      child.send("run");
      times.push(await nextMessage(child));
    }
  }
  for (const { child } of sides) child.disconnect();
  const [alone, adapted] = sides.map(({ times }) => median(times.slice(WARM_UP_ROUNDS)));
  const added = Math.round((adapted / alone - 1) * 100);
  return `${alone.toFixed(1)} → ${adapted.toFixed(1)} (${added < 0 ? "" : "+"}${added}%)`;
}

build();
const server = fork(path("server.js"), { env });
const urls = await nextMessage(server);
const loads = values.load ? [values.load] : Object.keys(LOADS);
console.log(
  `Milliseconds of CPU per request, alone → with the adapter. Node ${process.version}, ${cpus().length} × ${cpus()[0].model}\n`,
);
console.log(`| Loop | ${loads.join(" | ")} |\n|${" --- |".repeat(loads.length + 1)}`);
for (const loop of Object.keys(LOOPS).filter((name) => name.includes(values.loop))) {
  const cells = [];
  for (const load of loads) cells.push(await compare(loop, load, urls[load]));
  console.log(`| ${loop} | ${cells.join(" | ")} |`);
}
server.disconnect();
