/** The assumptions of `docs/unverified.md`, put to whatever endpoint `LIVE_API_KEY` opens. */
import Anthropic from "@anthropic-ai/sdk";
import { createConversation } from "advisor-machine";
import { callTool, consult, createSimulator, say, think } from "advisor-machine/testing";
import { afterAll, expect, test, vi } from "vitest";
import { CHECKING, LENIENT, tool } from "../support/harness.ts";

const { LIVE_API_KEY: apiKey, LIVE_BASE_URL, LIVE_BUDGET_USD = "1" } = process.env;
if (!apiKey) throw new Error('This suite spends money. Set LIVE_API_KEY to your key, or to "simulate".');
vi.setConfig({ testTimeout: 600_000 });

const ONCE = "Consult your advisor about the best name for a worker pool, then answer in one word.";
const TWICE =
  "Consult your advisor about a name for a worker pool. Then call the read tool. Then consult your advisor again, and answer in one word.";

function obedient({ userText, step }) {
  if (userText === TWICE && step === 0) return [consult(), callTool("read")];
  return [think("Hm"), ...(/consult/i.test(userText) ? [consult()] : []), say("Crew.")];
}
const server = apiKey === "simulate" ? await createSimulator({ script: obedient }).listen() : undefined;
const client = new Anthropic({ apiKey, authToken: null, baseURL: server?.url ?? LIVE_BASE_URL });

let spentUsd = 0;
afterAll(async () => {
  console.log(`Spent $${spentUsd.toFixed(4)}${server ? " (simulated)" : ""}.`);
  await server?.close();
});

/** A conversation that may spend what is left, and the cures that it needed. */
function open({ model, advisor }, fields = {}, options = {}) {
  const conversation = createConversation({
    client,
    model,
    advisor: { model: advisor, maxTokens: 1024, maxCalls: 2, mode: "server", ...fields },
    tools: [tool("read", () => "package pool")],
    maxTokens: 2000,
    maxSteps: 6,
    budgetUsd: Math.max(0, Number(LIVE_BUDGET_USD) - spentUsd),
    ...options,
  });
  const cures = [];
  conversation.on("repair", ({ reason }) => cures.push(reason));
  conversation.on("usage", ({ charges }) => {
    for (const { costUsd } of charges) spentUsd += costUsd;
  });
  return { conversation, cures };
}

const codesOf = ({ consults }) => consults.map(({ errorCode }) => errorCode ?? "ok");

/** Stops a turn right behind its first advice, and goes on from there. */
async function resumeBehindAdvice({ conversation }, prompt) {
  const controller = new AbortController();
  conversation.on("consultFinished", () => controller.abort());
  expect((await conversation.send(prompt, { signal: controller.signal, consult: true })).status).toBe(
    "aborted",
  );
  return conversation.resume();
}

test("a consult is billed as one advisor iteration", async () => {
  const { usage, consults } = await open(LENIENT, { maxCalls: 1 }).conversation.send(ONCE, { consult: true });
  expect(consults[0]).toMatchObject({ variant: "plain" });
  expect(usage.byRole.advisor.outputTokens).toBeGreaterThan(0);
  expect(usage.estimatedUsd).toBe(0);
});

test("history may end in a finished consult", async () => {
  const run = open(LENIENT);
  expect((await resumeBehindAdvice(run, ONCE)).status).toBe("completed");
  expect(run.cures).toEqual([]);
});

test("advisor blocks are accepted without the tool, with drop_block", async () => {
  const { conversation, cures } = open(CHECKING, { maxCalls: 1 });
  await conversation.send(ONCE);
  expect(conversation.state.advisor).toBe("capReached");
  expect((await conversation.send("Thank you.")).status).toBe("completed");
  expect(cures).toEqual([]);
});

test("max_uses counts across a turn's tool results", async () => {
  const result = await open(LENIENT, { maxCalls: 1 }).conversation.send(TWICE);
  expect(codesOf(result).slice(0, 2)).toEqual(["ok", "max_uses_exceeded"]);
});

test("max_uses goes on counting when history ends in a consult", async () => {
  const result = await resumeBehindAdvice(open(LENIENT, { maxCalls: 1 }), TWICE);
  expect(codesOf(result).slice(0, 2)).toEqual(["ok", "max_uses_exceeded"]);
});

test("threads work with the advisor", async () => {
  const { conversation, cures } = open(
    LENIENT,
    { maxCalls: undefined, maxCallsPerTurn: 1 },
    { thread: true },
  );
  await conversation.send("Say hello.");
  expect(codesOf(await conversation.send(ONCE))[0]).toBe("ok");
  expect(cures).toEqual([]);
});

test("the client-side advisor answers", async () => {
  const { consults } = await open(LENIENT, { mode: "client" }).conversation.send(ONCE, { consult: true });
  expect(consults[0].text).toMatch(/\w/);
});
