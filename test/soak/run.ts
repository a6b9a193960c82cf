/** `npm run soak [conversations]`: seeded faulty conversations over a loopback socket. Exits 1 if a promise is broken. */
import { getEventListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import { checkHistory, createConversation } from "advisor-machine";
import { callTool, consult, createSimulator, pause, say, think } from "advisor-machine/testing";
import { CHECKING, LENIENT, tool } from "../support/harness.ts";

for (const name of Object.keys(process.env)) if (name.startsWith("ANTHROPIC_")) delete process.env[name];

const CONVERSATIONS = Number(process.argv[2] ?? 10_000);
const TURNS = 3;
const AT_ONCE = 50;
const MAX_CALLS = 4;
const FAULTS = { brokenStreams: 0.1, overloaded: 0.05, advisorErrors: 0.1 };

const TURN = [
  [think("Plan"), say("Looking."), consult("Mind the lock."), callTool("read")],
  [say("Checking."), consult("Test it.", { pending: true })],
  [say("Almost."), pause()],
];
const script = ({ step }) => TURN[step] ?? [think("Sum up"), say("Done.")];

const resourcesBefore = process.getActiveResourcesInfo();
const count = {
  turns: 0,
  completed: 0,
  retries: 0,
  fallbacks: 0,
  broken: 0,
  overCap: 0,
  toolsRunTwice: 0,
  listenersLeft: 0,
};

/** Each conversation has its own seeded simulator, so its faults do not depend on its neighbours' timing. */
async function converse(seed: number): Promise<void> {
  const simulator = createSimulator({ script, faults: { seed, ...FAULTS }, record: false });
  // One in ten goes through a real socket.
  const server = seed % 10 === 0 ? await simulator.listen() : undefined;
  const models = seed % 3 === 0 ? LENIENT : CHECKING;
  const ran = new Set();
  const conversation = createConversation({
    client: new Anthropic({
      apiKey: "test",
      ...(server ? { baseURL: server.url } : { fetch: simulator.fetch }),
    }),
    model: models.model,
    advisor: { model: models.advisor, fallbacks: [models.fallback], maxCalls: MAX_CALLS },
    tools: [
      tool("read", (_, { toolUse }) =>
        ran.has(toolUse.id) ? count.toolsRunTwice++ : ran.add(toolUse.id).size,
      ),
    ],
    thread: seed % 4 === 1,
    retry: { baseDelayMs: 1 },
    idleTimeoutMs: 1000,
  });
  conversation.on("retry", () => count.retries++);
  conversation.on("fallback", () => count.fallbacks++);
  const { signal } = new AbortController();
  for (let turn = 0; turn < TURNS; turn++) {
    const result = await conversation.send(`Task ${turn}`, { signal }).catch(() => undefined);
    count.turns++;
    if (result?.status === "completed") count.completed++;
  }
  const advice = conversation.transcript.filter(
    (entry) => entry.type === "consult" && !entry.consult.errorCode,
  );
  if (advice.length > MAX_CALLS) count.overCap++;
  if (simulator.refusals.length + checkHistory(conversation.messages).length > 0) count.broken++;
  count.listenersLeft += getEventListeners(signal, "abort").length;
  await server?.close();
}

let next = 0;
await Promise.all(
  Array.from({ length: AT_ONCE }, async () => {
    while (next < CONVERSATIONS) await converse(next++);
  }),
);
await sleep(100);
const isHeld = (name: string) => /Timeout|TCP/.test(name);
const resourcesLeft =
  process.getActiveResourcesInfo().filter(isHeld).length - resourcesBefore.filter(isHeld).length;

const share = count.completed / count.turns;
console.table({
  conversations: CONVERSATIONS,
  ...count,
  completedShare: share,
  timersAndSocketsLeft: resourcesLeft,
});
const faults = count.broken + count.overCap + count.toolsRunTwice + count.listenersLeft + resourcesLeft;
process.exitCode = faults === 0 && share >= 0.99 && count.retries > 0 ? 0 : 1;
