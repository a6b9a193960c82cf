import { consult, say, stop } from "advisor-machine/testing";
import { afterEach, expect, test, vi } from "vitest";
import { CHECKING, LENIENT, outline, start } from "../support/harness.ts";
import { overWire, reply } from "../support/wire.ts";

test("the tool and its header are added, with output capped at 2048", async () => {
  const { conversation, simulator, offers } = start([say("Hi.")]);
  await conversation.send("Hello");
  expect(offers()).toEqual([
    { type: "advisor_20260301", name: "advisor", model: CHECKING.advisor, max_tokens: 2048 },
  ]);
  expect(simulator.requests[0].betas).toEqual(["advisor-tool-2026-03-01"]);
  expect(simulator.requests[0].body.max_tokens).toBe(32_000);
});

test("without an advisor the request is a plain one", async () => {
  const { conversation, simulator } = start([], {
    advisor: undefined,
    tools: [],
    cache: false,
    params: { tool_choice: { type: "auto" } },
  });
  await conversation.send("Hello");
  expect(simulator.requests[0].body).toEqual({
    model: CHECKING.model,
    max_tokens: 32_000,
    stream: true,
    messages: [{ role: "user", content: "Hello" }],
  });
  expect(simulator.requests[0].betas).toEqual([]);
  expect(conversation.state).toEqual({ turn: "idle", advisor: "off" });
});

test("advisorPending is visible while the advisor thinks, and the consult is timed", async () => {
  vi.useFakeTimers();
  const { conversation } = start([say("Asking."), consult("Lock it.", { delayMs: 55_000 }), say("Locked.")], {
    model: LENIENT.model,
    advisor: { model: LENIENT.advisor },
    idleTimeoutMs: 10_000,
  });
  const turn = conversation.send("Go");
  await vi.advanceTimersByTimeAsync(30_000);
  expect(conversation.state.turn).toBe("advisorPending");
  await vi.advanceTimersByTimeAsync(30_000);
  // The idle timer does not fire during a healthy 55 s consult: pings are life.
  expect((await turn).consults).toEqual([
    {
      id: expect.stringMatching(/^srvtoolu_/),
      model: LENIENT.advisor,
      durationMs: 55_000,
      variant: "plain",
      text: "Lock it.",
      truncated: false,
      stopReason: "end_turn",
    },
  ]);
  expect(vi.getTimerCount()).toBe(0);
});
afterEach(() => vi.useRealTimers());

test("redacted advice has no text, and truncation is reported", async () => {
  const { conversation } = start([consult("Long", { truncated: true }), say("Ok.")]);
  const [found] = (await conversation.send("Go")).consults;
  expect(found).toMatchObject({ variant: "redacted", truncated: true });
  expect(found).not.toHaveProperty("text");
});

test("two calls before their results keep the advisor pending until the second, and a new variant counts as advice", async () => {
  const call = (id) => ({ type: "server_tool_use", id, name: "advisor", input: {} });
  const result = (id) => ({
    type: "advisor_tool_result",
    tool_use_id: id,
    content: { type: "advisor_sung_result" },
  });
  const { conversation } = overWire(
    [reply([call("srvtoolu_a"), call("srvtoolu_b"), result("srvtoolu_b"), result("srvtoolu_a")])],
    {
      advisor: { model: CHECKING.advisor, maxCalls: 2 },
    },
  );
  const states = [];
  conversation.on("consultFinished", () => states.push(conversation.state.turn));
  const { consults } = await conversation.send("Go");
  expect(states).toEqual(["advisorPending", "streaming"]);
  expect(consults.map(({ variant }) => variant)).toEqual(["unknown", "unknown"]);
  expect(conversation.state.advisor).toBe("capReached");
});

test("a consult that nobody offered is still reported", async () => {
  const { conversation } = overWire([
    reply([{ type: "server_tool_use", id: "srvtoolu_a", name: "advisor", input: {} }]),
  ]);
  expect((await conversation.send("Go")).consults).toMatchObject([
    { model: "unknown", errorCode: "unanswered" },
  ]);
});

test("a gateway answers 200 and ignores the tool: the count of consults shows it", async () => {
  const { conversation } = start([consult(), say("Alone.")], {}, { knowsAdvisor: "ignores" });
  const { consults, usage } = await conversation.send("Go");
  expect(consults).toEqual([]);
  expect(usage.byRole.advisor.costUsd).toBe(0);
});

test("a queued message lands during a consult: it waits for the turn", async () => {
  const { conversation, refused } = start([
    consult("A", { pending: true, delayMs: 5 }),
    say("First."),
    stop(),
    say("Second."),
  ]);
  let second: Promise<unknown>;
  conversation.on("consultStarted", () => {
    second = conversation.send("And this");
  });
  expect((await conversation.send("Go")).text).toBe("First.");
  expect(await second).toMatchObject({ text: "Second." });
  expect(outline(conversation.messages)).toBe(
    "U[text] A[server_tool_use] A[advisor_tool_result, text] U[text] A[text]",
  );
  expect(refused()).toEqual([]);
});
