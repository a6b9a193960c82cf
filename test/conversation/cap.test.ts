import {
  breakStream,
  callTool,
  consult,
  fail,
  pause,
  say,
  searchWeb,
  stop,
  think,
} from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { MODELS } from "../../src/protocol/models.ts";
import { blocksIn, CHECKING, LENIENT, outline, start, WEB_SEARCH } from "../support/harness.ts";

const capped = (caps) => ({ advisor: { model: CHECKING.advisor, ...caps } });
const codesOf = ({ consults }) => consults.map(({ errorCode }) => errorCode ?? "ok");

test("one long turn reaches its cap with tools byte-stable, across pauses, retries and many calls in a response", async () => {
  const script = [
    consult(),
    pause(),
    consult(),
    breakStream("reset"),
    callTool("read"),
    stop("tool_use"),
    consult(),
    consult(),
    consult("", { pending: true }),
    say("Done."),
  ];
  const { conversation, simulator, eventsOf } = start(script, capped({ maxCalls: 3 }));
  expect(codesOf(await conversation.send("Go"))).toEqual([
    "ok",
    "ok",
    "ok",
    "max_uses_exceeded",
    "max_uses_exceeded",
  ]);
  expect(new Set(simulator.requests.map(({ body }) => JSON.stringify(body.tools))).size).toBe(1);
  expect(eventsOf("cap")).toEqual([{ type: "cap", calls: 3 }]);
});

test("max_uses is the smaller of maxCallsPerTurn and what is left; at the cap the advice and the header stay", async () => {
  const { conversation, simulator, offers, refused } = start(
    () => [think("Hm"), consult(), consult(), consult(), say("Done.")],
    capped({ maxCalls: 5, maxCallsPerTurn: 2 }),
  );
  for (let turn = 0; turn < 4; turn++) await conversation.send("Go");
  expect(offers().map((offer) => offer?.max_uses)).toEqual([2, 2, 1, undefined]);
  expect(offers()[3]).toBeUndefined();
  expect(simulator.requests[3].betas).toContain("advisor-tool-2026-03-01");
  expect(
    blocksIn(simulator.requests[3].messages).filter(({ content }) => content?.encrypted_content),
  ).toHaveLength(5);
  expect(
    simulator.requests.map(({ body }) => body.thinking?.block_binding?.prefix_mismatch_behavior),
  ).toEqual([undefined, undefined, "drop_block", "drop_block"]);
  expect(refused()).toEqual([]);
});

test("where the library adds user text, max_uses follows the server's restarted count", async () => {
  const { conversation, offers } = start(
    [consult(), breakStream("end"), consult(), consult(), say("Done.")],
    capped({ maxCallsPerTurn: 2 }),
    { acceptsTrailingResult: false },
  );
  expect(codesOf(await conversation.send("Go"))).toEqual(["ok", "ok", "max_uses_exceeded"]);
  expect(offers().map(({ max_uses }) => max_uses)).toEqual([2, 2, 1]);
});

test("failed consults do not count, and imported ones do", async () => {
  const first = start(
    [consult("", { error: "overloaded" }), consult(), say("Done.")],
    capped({ maxCalls: 3 }),
  );
  await first.conversation.send("Go");
  const second = start([], { ...capped({ maxCalls: 3 }), messages: first.conversation.messages });
  await second.conversation.send("More");
  expect(second.offers()[0].max_uses).toBe(2);
});

test("the tool is never withdrawn while a call is pending", async () => {
  const { conversation, offers, refused } = start([
    consult("A", { pending: true }),
    callTool("read"),
    stop("tool_use"),
    callTool("read"),
  ]);
  conversation.on("consultStarted", () => conversation.update({ advisor: false }));
  expect(codesOf(await conversation.send("Go"))).toEqual(["ok"]);
  expect(offers().map(Boolean)).toEqual([true, true, false]);
  expect(refused()).toEqual([]);
});

test("raising the cap brings the advisor back, and a forced choice of it goes with it", async () => {
  const { conversation, simulator, refused } = start([], {
    model: LENIENT.model,
    advisor: { model: LENIENT.advisor, maxCalls: 0 },
    params: { tool_choice: { type: "tool", name: "advisor" } },
  });
  await conversation.send("Go");
  expect(conversation.state.advisor).toBe("capReached");
  conversation.update({ advisor: { maxCalls: 1 } });
  expect(codesOf(await conversation.send("Go"))).toEqual(["ok"]);
  expect(simulator.requests.map(({ body }) => body.tool_choice?.name)).toEqual([undefined, "advisor"]);
  expect(refused()).toEqual([]);
});

describe("thinking whose prefix changed", () => {
  const script = () => [think("Hm"), consult(), say("Done.")];
  async function pastTheCap(options, simulatorOptions = {}) {
    const run = start(
      script,
      { advisor: { model: "claude-fable-5-2", maxCalls: 1 }, ...options },
      simulatorOptions,
    );
    for (let turn = 0; turn < 3; turn++) expect((await run.conversation.send("Go")).status).toBe("completed");
    return run;
  }

  test.each(MODELS.map(({ id }) => id))("is handled before %s has to refuse it", async (model) => {
    expect((await pastTheCap({ model })).refused()).toEqual([]);
  });

  test("is recovered from, once, on a model that is not in the table", async () => {
    const { refused, eventsOf } = await pastTheCap(
      { model: "claude-next" },
      { models: { "claude-next": { checksThinking: true } } },
    );
    expect(refused()).toEqual(["R24"]);
    expect(eventsOf("repair")).toMatchObject([{ reason: "checks_thinking" }]);
  });

  test("is stripped where thinking is off", async () => {
    const { refused, simulator } = await pastTheCap({ params: { thinking: { type: "between_tools" } } });
    expect(refused()).toEqual([]);
    expect(outline(simulator.requests[1].messages)).not.toContain("thinking");
  });

  test("is stripped where drop_block is refused", async () => {
    expect((await pastTheCap({}, { acceptsBlockBinding: false })).refused()).toEqual(["R26"]);
  });
});

test("an endpoint that refuses advisor blocks without the tool is detected once, and other server tools stay", async () => {
  const script = [searchWeb("pools"), consult(), say("Done."), stop()];
  const { conversation, simulator, refused } = start(
    script,
    { ...capped({ maxCalls: 1 }), tools: [WEB_SEARCH] },
    { acceptsBlocksWithoutTool: false },
  );
  for (let turn = 0; turn < 3; turn++) await conversation.send("Go");
  expect(refused()).toEqual(["advisor-blocks-without-tool"]);
  expect(outline(simulator.requests.at(-1).messages)).toMatch(
    /^U\[text\] A\[server_tool_use, web_search_tool_result, text\]/,
  );
});

test("a guess that does not help is not kept", async () => {
  const refusals = [fail(400, { message: "advisor: first" }), fail(400, { message: "advisor: second" })];
  const { conversation, eventsOf } = start(
    [consult(), say("Done."), stop(), ...refusals],
    capped({ maxCalls: 1 }),
  );
  await conversation.send("Go");
  await expect(conversation.send("Go")).rejects.toMatchObject({
    code: "invalid_request",
    message: "advisor: first",
  });
  expect(outline(conversation.messages)).toContain("advisor_tool_result");
  expect(eventsOf("repair")).toEqual([]);
});

test.each([
  [{ advisor: false }, [say("One."), pause()], []],
  [{ advisor: false }, [consult("A", { pending: true })], ["ok"]],
  [{ advisor: { maxCalls: 1 } }, [consult("A", { pending: true })], ["ok"]],
])("update(%j) in mid-call allows only the consult that is pending", async (changes, opening, advice) => {
  const { conversation, refused } = start([
    ...opening,
    consult(),
    say("Two."),
    pause(),
    consult(),
    say("Done."),
  ]);
  const stopListening = conversation.on("*", () => {
    stopListening();
    conversation.update(changes);
  });
  expect(codesOf(await conversation.send("Go")).filter((code) => code === "ok")).toEqual(advice);
  expect(refused()).toEqual([]);
});

test("after a failure, an update reaches a pending call", async () => {
  const { conversation, simulator } = start([consult("A", { pending: true }), fail(403)]);
  await expect(conversation.send("Go")).rejects.toMatchObject({ code: "permission" });
  conversation.update({ advisor: { model: CHECKING.fallback } });
  expect(codesOf(await conversation.resume())).toEqual(["ok"]);
  expect(simulator.requests.at(-1).body.tools.at(-1).model).toBe(CHECKING.fallback);
});
