/** Times `repairHistory` once, in a process of its own, on a history in which every turn is damaged. */
import { once } from "node:events";
import { checkHistory, repairHistory } from "advisor-machine";
import { prose } from "./task.js";

const text = (length) => ({ type: "text", text: prose(length) });
const call = (n) => ({ type: "server_tool_use", id: `srvtoolu_${n}`, name: "advisor", input: {} });
const content = { type: "advisor_result", text: prose(200) };
const advice = (n) => ({ type: "advisor_tool_result", tool_use_id: `srvtoolu_${n}`, content });

const DAMAGED_REPLIES = [
  (n) => [advice(n), text(200)],
  (n) => [text(200), call(n)],
  (n) => [text(200), { type: "tool_use", id: `toolu_${n}`, name: "file", input: { path: "pool.go" } }],
  (n) => [call(n), call(n), advice(n), text(200)],
  () => [{ type: "thinking", thinking: prose(100), signature: "" }, text(0), text(200)],
];

const [{ size }] = await once(process, "message");
const messages = Array.from({ length: size - 1 }, (_, n) =>
  n % 2 === 0
    ? { role: "user", content: [text(100)] }
    : { role: "assistant", content: DAMAGED_REPLIES[n % DAMAGED_REPLIES.length](n) },
).concat({ role: "user", content: prose(100) });

const before = { cpu: process.cpuUsage(), time: performance.now() };
const repair = repairHistory(messages);
const { user, system } = process.cpuUsage(before.cpu);
const result = { cpuMs: (user + system) / 1000, wallMs: performance.now() - before.time };
const error = checkHistory(repair.messages)[0]?.message;
process.send({ ...result, changes: repair.changes.length, error }, () => process.exit());
