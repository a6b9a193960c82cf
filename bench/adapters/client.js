/** One loop's process. Each message runs the load once, and is answered with the CPU that it took. */
import { LENGTHS, LOADS, prose } from "./loads.js";
import { LOOPS } from "./loops.js";

const { loop, load, url, adapted } = JSON.parse(process.argv[2]);
const converse = await LOOPS[loop](url, adapted);
const { conversations, steps } = LOADS[load];

process.on("disconnect", () => process.exit());
process.on("message", async () => {
  const before = process.cpuUsage();
  const answers = await Promise.all(Array.from({ length: conversations }, converse));
  const { user, system } = process.cpuUsage(before);
  if (answers.some((answer) => answer !== prose(LENGTHS.answer))) throw new Error(`${loop} lost its answer.`);
  process.send((user + system) / 1000 / (conversations * (steps + 1)));
});
process.send("ready");
