import { ConversationError } from "advisor-machine";
import { breakStream, consult, createSimulator, fail, say, stop, think } from "advisor-machine/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { blocksIn, clientOf, outline, start } from "../support/harness.ts";
import { blockEvents, opening, overWire, sse } from "../support/wire.ts";

afterEach(() => vi.useRealTimers());

test.each([408, 409, 429, 500, 502, 504, 529, "connection"])(
  "%s is retried, and only by us",
  async (status) => {
    const { conversation, simulator, eventsOf } = start([fail(status), fail(status), say("Hi.")]);
    expect((await conversation.send("Go")).text).toBe("Hi.");
    expect(eventsOf("retry").map(({ attempt }) => attempt)).toEqual([2, 3]);
    expect(simulator.requests).toHaveLength(3);
    expect(conversation.usage.estimatedUsd).toBe(0);
  },
);

test.each([
  ["authentication", fail(401)],
  ["billing", fail(402)],
  ["permission", fail(403)],
  ["not_found", fail(404)],
  ["invalid_request", fail(400, { message: "max_tokens: too odd" })],
  ["billing", fail(429, { errorCode: "enforced_spend_limit_reached" })],
  ["billing", fail(400, { message: "You have reached your specified API usage limits." })],
  ["retries_exhausted", fail(500, { headers: { "x-should-retry": "false" } })],
])("%s fails at once, hides no input, and can be resumed", async (code, step) => {
  const { conversation, simulator } = start([step, say("Hi.")]);
  const error = await conversation.send("Go").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ConversationError);
  expect(JSON.parse(JSON.stringify(error))).toMatchObject({ code, status: step.status });
  expect(error.cause.status).toBe(step.status);
  expect(simulator.requests).toHaveLength(1);
  expect((await conversation.resume()).text).toBe("Hi.");
});

test("an error in the caller's middleware is theirs, and is not retried", async () => {
  const boom = new Error("boom");
  const client = clientOf(createSimulator()).withOptions({ middleware: [() => Promise.reject(boom)] });
  await expect(start([], { client }).conversation.send("Go")).rejects.toMatchObject({
    code: "client_error",
    cause: boom,
  });
});

test("five attempts back off with jitter, then the turn fails", async () => {
  vi.useFakeTimers();
  const times = [];
  const overloaded = () => {
    times.push(Date.now());
    return [fail(529)];
  };
  const { conversation } = start(overloaded, { retry: undefined });
  const turn = conversation.send("Go").catch((error) => error);
  await vi.runAllTimersAsync();
  expect((await turn).code).toBe("retries_exhausted");
  const shares = times.slice(1).map((time, index) => (time - times[index]) / (500 * 2 ** index));
  expect(shares.map((share) => share >= 0.5 && share <= 1)).toEqual([true, true, true, true]);
  expect(new Set(shares).size).toBeGreaterThan(1);
});

test.each([
  [{ "retry-after": "7" }, 7000],
  [{ "retry-after-ms": "1500" }, 1500],
  [{ "retry-after": "Thu, 01 Jan 1970 00:00:09 GMT" }, 9000],
  [{ "retry-after": "86400" }, 60_000],
])("%j waits %i ms, and an abort ends the wait", async (headers, delayMs) => {
  vi.useFakeTimers({ now: 0 });
  const { conversation, eventsOf } = start([fail(429, { headers })]);
  const controller = new AbortController();
  const turn = conversation.send("Go", { signal: controller.signal });
  await vi.advanceTimersByTimeAsync(delayMs - 1);
  expect(eventsOf("retry")).toMatchObject([{ reason: "rate_limited", delayMs }]);
  expect(conversation.state.turn).toBe("errorFallback");
  controller.abort();
  expect((await turn).status).toBe("aborted");
  expect(vi.getTimerCount()).toBe(0);
});

describe.each(["end", "reset", "error", "silence", "nonsense"])("a stream that breaks by %s", (how) => {
  test("commits nothing, is retried, and tells listeners what to discard", async () => {
    const { conversation, eventsOf } = start([think("Hm"), say("Half"), breakStream(how), say("Whole.")], {
      idleTimeoutMs: 50,
    });
    expect((await conversation.send("Go")).text).toBe("Whole.");
    expect(eventsOf("retry")).toMatchObject([{ discard: { text: "Half", thinking: "Hm" } }]);
    expect(outline(conversation.messages)).toBe("U[text] A[text]");
  });

  test.each([true, false])(
    "keeps advice that had arrived, where acceptsTrailingResult is %s",
    async (acceptsTrailingResult) => {
      const broken = [say("Asking."), consult("A"), say("Half"), breakStream(how), say("Whole."), stop()];
      const { conversation, eventsOf, refused } = start(
        [...broken, ...broken],
        { idleTimeoutMs: 50 },
        { acceptsTrailingResult },
      );
      expect(await conversation.send("Go")).toMatchObject({
        text: "Asking.Whole.",
        consults: [{ variant: "redacted" }],
      });
      await conversation.send("Again");
      expect(eventsOf("retry").map(({ discard }) => discard.text)).toEqual(["Half", "Half"]);
      expect(
        blocksIn(conversation.messages).filter(({ type }) => type === "advisor_tool_result"),
      ).toHaveLength(2);
      expect(refused()).toEqual(acceptsTrailingResult ? [] : ["R19"]);
    },
  );
});

test("an error event that cannot clear is not retried", async () => {
  const { conversation } = start([say("Half"), breakStream("error", { errorType: "permission_error" })]);
  await expect(conversation.send("Go")).rejects.toMatchObject({ code: "permission" });
});

test("a refusal that comes as an error event is cured, and listeners learn what to discard", async () => {
  const error = {
    type: "error",
    error: {
      type: "invalid_request_error",
      message: "messages: text content blocks must contain non-whitespace text",
    },
  };
  const { conversation, events } = overWire([
    sse(opening(), blockEvents(0, { type: "text", text: "Half" }), error),
  ]);
  expect((await conversation.send("Go")).text).toBe("Fine.");
  expect(events.find(({ type }) => type === "retry").discard.text).toBe("Half");
});

test.each([
  ["the last attempt", breakStream("reset")],
  ["a refusal", stop("refusal")],
])("text that was shown is taken back after %s too", async (_, end) => {
  const { conversation, eventsOf } = start([say("Half"), end], { retry: { maxAttempts: 1 } });
  await conversation.send("Go").catch(() => {});
  expect(eventsOf("discard")).toEqual([{ type: "discard", text: "Half", thinking: "" }]);
});
