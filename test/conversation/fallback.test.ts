import { callTool, consult, fail, say, searchWeb, stop } from "advisor-machine/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { LENIENT, start, tool, WEB_SEARCH } from "../support/harness.ts";

const advisor = { model: LENIENT.advisor, fallbacks: [LENIENT.fallback] };
const options = { model: LENIENT.model, advisor };
const failing = (error) => [
  error === "unanswered" ? consult("", { unanswered: true }) : consult("", { error }),
  say("Alone."),
  stop(),
];
const modelsOf = (offers) => offers().map((offer) => offer?.model);
afterEach(() => vi.useRealTimers());

test.each([
  "overloaded",
  "too_many_requests",
  "unavailable",
  "execution_time_exceeded",
  "brand_new",
  "unanswered",
])(
  "one advisor fails while another works: after two of %s in a row it falls back, and says so",
  async (error) => {
    const { conversation, offers, eventsOf, refused } = start(
      [...failing(error), ...failing(error)],
      options,
    );
    expect((await conversation.send("1")).consults).toMatchObject([{ variant: "error", errorCode: error }]);
    await conversation.send("2");
    await conversation.send("3");
    expect(modelsOf(offers)).toEqual([LENIENT.advisor, LENIENT.advisor, LENIENT.fallback]);
    expect(eventsOf("fallback")).toEqual([
      { type: "fallback", from: LENIENT.advisor, to: LENIENT.fallback, reason: error },
    ]);
    expect(conversation.state.advisor).toBe("fallback");
    expect(refused()).toEqual([]);
  },
);

test("errors under load never disable the advisor", async () => {
  const { conversation, offers } = start(() => failing("overloaded"), options);
  for (let turn = 0; turn < 7; turn++) await conversation.send("Go");
  expect(modelsOf(offers).at(-1)).toBe(LENIENT.fallback);
});

test("advice between two errors, or max_uses_exceeded, moves nothing", async () => {
  const script = [
    consult("", { error: "overloaded" }),
    consult(),
    ...failing("overloaded"),
    ...failing("max_uses_exceeded"),
    ...failing("max_uses_exceeded"),
  ];
  const { conversation } = start(script, options);
  for (let turn = 0; turn < 3; turn++) await conversation.send("Go");
  expect(conversation.state.advisor).toBe("available");
});

test.each(["model_not_found", "prompt_too_long"])(
  "%s moves on at once, then withdraws the tool until an update",
  async (error) => {
    const { conversation, offers, eventsOf, refused } = start(
      [...failing(error), ...failing(error)],
      options,
    );
    for (let turn = 0; turn < 3; turn++) await conversation.send("Go");
    expect(conversation.state.advisor).toBe("off");
    conversation.update({ advisor: {} });
    expect(conversation.state.advisor).toBe("available");
    await conversation.send("Go");
    expect(modelsOf(offers)).toEqual([LENIENT.advisor, LENIENT.fallback, undefined, LENIENT.advisor]);
    expect(eventsOf("fallback").map(({ to }) => to)).toEqual([LENIENT.fallback, null]);
    expect(refused()).toEqual([]);
  },
);

test("a fallback that does not exist gives way to the first model, which was only busy", async () => {
  const { conversation } = start(
    [...failing("overloaded"), ...failing("overloaded"), ...failing("model_not_found")],
    options,
  );
  for (let turn = 0; turn < 3; turn++) await conversation.send("Go");
  expect(conversation.state.advisor).toBe("available");
});

test("the move waits until nothing is pending", async () => {
  const script = [
    consult("", { error: "model_not_found" }),
    searchWeb("pools", { pending: true }),
    callTool("read"),
    stop("tool_use"),
    callTool("read"),
  ];
  const { conversation, offers } = start(script, { ...options, tools: [tool("read"), WEB_SEARCH] });
  await conversation.send("Go");
  expect(modelsOf(offers)).toEqual([LENIENT.advisor, LENIENT.advisor, LENIENT.fallback]);
});

describe("after five minutes it returns to the first model at a turn's start", () => {
  async function afterwards(extra, between = (_) => {}) {
    vi.useFakeTimers({ toFake: ["Date"] });
    const run = start([consult("", { error: "overloaded" }), ...failing("overloaded")], {
      ...options,
      ...extra,
    });
    await run.conversation.send("Go");
    vi.advanceTimersByTime(4 * 60_000);
    await run.conversation.send("Too early");
    expect(run.conversation.state.advisor).toBe("fallback");
    vi.advanceTimersByTime(2 * 60_000);
    between(run.conversation);
    await run.conversation.send("Now?");
    return modelsOf(run.offers).at(-1);
  }

  test("but not while that would cost a warm cache", async () =>
    expect(await afterwards({})).toBe(LENIENT.fallback));
  test("when the cache has expired", async () =>
    expect(await afterwards({}, () => vi.advanceTimersByTime(4 * 60_000))).toBe(LENIENT.advisor));
  test("when there is no cache", async () =>
    expect(await afterwards({ cache: false })).toBe(LENIENT.advisor));
  test("when tools changes anyway", async () =>
    expect(await afterwards({}, (conversation) => conversation.update({ tools: [] }))).toBe(LENIENT.advisor));
  test("and not to one that was ruled out", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { conversation } = start(failing("model_not_found"), options);
    await conversation.send("Go");
    vi.advanceTimersByTime(60 * 60_000);
    await conversation.send("Later");
    expect(conversation.state.advisor).toBe("fallback");
  });
});

describe("onError", () => {
  const withPolicy = (onError) => ({ ...options, advisor: { model: LENIENT.advisor, onError } });

  test.each(["overloaded", "unanswered"])(
    "retry asks again after %s, and nothing that was written without advice stays",
    async (error) => {
      const { conversation, simulator } = start(
        [...failing(error), consult("A"), say("Advised.")],
        withPolicy("retry"),
      );
      const { text, consults } = await conversation.send("Go");
      expect([text, consults.map(({ errorCode }) => errorCode)]).toEqual(["Advised.", [error, undefined]]);
      expect(simulator.requests[1].body.tool_choice).toEqual({ type: "tool", name: "advisor" });
    },
  );

  test("retry lets the executor go on once the attempts are used up", async () => {
    const { conversation } = start(() => failing("overloaded"), {
      ...withPolicy("retry"),
      retry: { maxAttempts: 3, baseDelayMs: 0 },
    });
    expect(await conversation.send("Go")).toMatchObject({
      status: "completed",
      text: "Alone.",
      consults: { length: 3 },
    });
  });

  test("fail ends the turn before any tool runs, and resume tries again", async () => {
    const { conversation, eventsOf } = start(
      [
        consult("", { error: "overloaded" }),
        callTool("read"),
        stop("tool_use"),
        consult("A"),
        say("Advised."),
      ],
      withPolicy("fail"),
    );
    await expect(conversation.send("Go")).rejects.toMatchObject({
      code: "advisor_failed",
      message: expect.stringContaining("overloaded"),
    });
    expect(eventsOf("toolStarted")).toEqual([]);
    expect((await conversation.resume()).text).toBe("Advised.");
  });
});

test("an invalid pair that only the API knows is named, never hidden by a fallback", async () => {
  const message =
    "tools.1.model: 'claude-opus-5-5' cannot be used as an advisor when the request model is 'claude-sonnet-5-6'";
  const { conversation, simulator } = start([fail(400, { message })], {
    model: "claude-sonnet-5-6",
    advisor: { model: "claude-opus-5-5", fallbacks: ["claude-fable-5-2"] },
  });
  await expect(conversation.send("Go")).rejects.toMatchObject({
    code: "invalid_advisor_pair",
    message: expect.stringMatching(/cannot be used.*claude-fable-5-2/),
  });
  expect(simulator.requests).toHaveLength(1);
});

test("onError: retry counts its attempts for each consult", async () => {
  const round = [...failing("overloaded"), consult(), callTool("read"), stop("tool_use")];
  const { conversation, eventsOf } = start([...round, ...round, ...round], {
    model: LENIENT.model,
    advisor: { model: LENIENT.advisor, onError: "retry" },
    retry: { maxAttempts: 2, baseDelayMs: 0 },
  });
  await conversation.send("Go");
  expect(eventsOf("retry")).toHaveLength(3);
});
