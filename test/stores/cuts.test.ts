/** A crash can leave a journal at any record. What had happened by then is noted from the outside. */
import { openConversation } from "advisor-machine";
import { createSimulator } from "advisor-machine/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { anyResponses, healthyTurn, pair, runs, text } from "../support/arbitraries.ts";
import { blocksIn, clientOf, LENIENT, manualTool, tool, WEB_SEARCH } from "../support/harness.ts";
import { entriesIn, memoryStore } from "./harness.ts";

const EXPECTED_FAILURES = /^(authentication|schema_enforcement_failed|retries_exhausted)$/;

const limit = fc.option(fc.integer({ min: 1, max: 4 }), { nil: undefined });
const plans = fc.record({
  models: pair,
  turns: fc.array(fc.tuple(text, fc.oneof(healthyTurn, anyResponses)), { minLength: 1, maxLength: 3 }),
  advisor: fc.record({
    maxCalls: limit,
    maxCallsPerTurn: limit,
    mode: fc.constantFrom("auto", "auto", "client"),
  }),
  budgetUsd: fc.constantFrom(undefined, undefined, 0.05),
  thread: fc.boolean(),
  afterCrash: healthyTurn,
  change: fc.constantFrom(
    {},
    {},
    { system: "Be brief." },
    { tools: [tool("write"), WEB_SEARCH] },
    { advisor: false },
    { model: LENIENT.model },
  ),
});

function settle(turn) {
  return turn.catch((error) => expect(error.code, error.stack).toMatch(EXPECTED_FAILURES));
}

/** Counted from the responses, not from the library's own count. */
function adviceIn(entries) {
  return entries.flatMap(({ type, role, message, failure }) => {
    if (type !== "response" || !message) return [];
    if (role === "advisor") return !failure && message.content.some(({ text }) => text) ? [message] : [];
    return message.content.filter(isAdvice);
  });
}

function isAdvice({ type, content }) {
  return type === "advisor_tool_result" && !content.error_code;
}

async function checkEveryCut(plan) {
  const simulator = createSimulator();
  const journals = new Map<string, string[]>();
  /** Each run of a tool, with the number of records that its journal then had. */
  const toolRuns = [];
  const open = (id, changes = {}) =>
    openConversation({
      store: memoryStore(journals),
      id,
      client: clientOf(simulator),
      model: plan.models.model,
      advisor: { ...plan.advisor, model: plan.models.advisor, fallbacks: [plan.models.fallback] },
      tools: [
        tool("read", (_, { toolUse }) =>
          toolRuns.push({ id, call: toolUse.id, records: journals.get(id).length }),
        ),
        manualTool("approve"),
        WEB_SEARCH,
      ],
      budgetUsd: plan.budgetUsd,
      thread: plan.thread,
      retry: { baseDelayMs: 0 },
      idleTimeoutMs: 30,
      ...changes,
    });

  async function checkReopens(id, conversation, changes = {}) {
    const { messages, usage, state, toolCalls, transcript } = await open(id, changes);
    expect({ messages, usage, state, toolCalls, transcript }).toEqual({
      messages: conversation.messages,
      usage: conversation.usage,
      state: conversation.state,
      toolCalls: conversation.toolCalls,
      transcript: conversation.transcript,
    });
  }

  const original = await open("original");
  for (const [input, steps] of plan.turns) {
    simulator.enqueue(...steps);
    await settle(original.send(input));
    await checkReopens("original", original);
  }

  const records = journals.get("original");
  for (let cut = 1; cut <= records.length; cut++) {
    const id = `cut ${cut}`;
    journals.set(id, records.slice(0, cut));
    const stored = entriesIn(records.slice(0, cut));
    const conversation = await open(id, plan.change);
    const opened = {
      entries: conversation.transcript,
      messages: conversation.messages,
      usage: conversation.usage,
    };

    // Nothing stored is lost, and a request that was under way is booked.
    expect(opened.entries.slice(0, stored.length)).toEqual(stored);
    const count = (entries, type) => entries.filter((entry) => entry.type === type).length;
    expect(count(opened.entries, "response")).toBe(count(stored, "request"));
    const inFlight = stored.slice(stored.findLastIndex(({ type }) => type === "response") + 1);
    if (count(inFlight, "request") > 0) expect(opened.usage.estimatedUsd).toBeGreaterThan(0);
    for (const advice of inFlight.flatMap(({ blocks }) => blocks ?? []).filter(isAdvice))
      expect(blocksIn(opened.messages)).toContainEqual(advice);

    const requests = simulator.requests.length;
    simulator.enqueue(...plan.afterCrash);
    await settle(conversation.resume());
    await settle(conversation.send("And then?"));

    expect(simulator.refusals.map(({ refusal }) => refusal.message)).toEqual([]);
    expect(conversation.state.turn).toMatch(/^(idle|awaitingTools)$/);
    if (opened.usage.costUsd >= plan.budgetUsd) expect(simulator.requests).toHaveLength(requests);

    const calls = toolRuns.filter((run) => run.id === id || (run.id === "original" && run.records <= cut));
    expect(new Set(calls.map(({ call }) => call)).size).toBe(calls.length);

    const { transcript } = conversation;
    const { maxCalls = Infinity, maxCallsPerTurn = Infinity } = plan.advisor;
    expect(adviceIn(transcript).length).toBeLessThanOrEqual(maxCalls);
    const starts = transcript.flatMap(({ type }, index) => (type === "input" ? index : []));
    for (const [turn, start] of starts.entries())
      expect(adviceIn(transcript.slice(start, starts[turn + 1])).length).toBeLessThanOrEqual(maxCallsPerTurn);

    await checkReopens(id, conversation, plan.change);
  }
}

test(
  "cut after any record, a conversation resumes with valid requests, its advice, cap and budget, and no tool run twice",
  () => fc.assert(fc.asyncProperty(plans, checkEveryCut), runs(20)),
  600_000,
);
