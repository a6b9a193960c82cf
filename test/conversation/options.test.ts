import { callTool, consult, say, stop, think } from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { findModel, isKnownBadPair, MODELS } from "../../src/protocol/models.ts";
import { CHECKING, LENIENT, start, tool } from "../support/harness.ts";

const advisor = (fields) => ({ advisor: { model: CHECKING.advisor, ...fields } });
const RATES = { input: 1, cacheWrite5m: 1, cacheWrite1h: 1, cacheRead: 1, output: 1 };
const cycle = {};
cycle.self = cycle;

test.each([
  [advisor({ maxTokens: 1023 }), /advisor.maxTokens must be a whole number from 1024 to 128000, but is 1023/],
  [advisor({ maxCalls: -1 }), /advisor.maxCalls must be a whole number of at least 0/],
  [advisor({ maxCallsPerTurn: 1.5 }), /advisor.maxCallsPerTurn .* 1.5/],
  [advisor({ maxCalls: "3" }), /advisor.maxCalls .* "3"/],
  [advisor({ max_calls: 1 }), /no option advisor.max_calls. Did you mean maxCalls\?/],
  [advisor({ maxUses: 1 }), /no option advisor.maxUses. The options are model, maxCalls/],
  [advisor({ onError: "ignore" }), /advisor.onError must be one of "continue", "retry", "fail"/],
  [advisor({ caching: { ttl: "2h" } }), /advisor.caching.ttl/],
  [advisor({ guidance: { nuge: true } }), /advisor.guidance.nuge/],
  [advisor({ fallbacks: "claude-fable-5-2" }), /advisor.fallbacks must be an array/],
  [advisor({ fallbacks: [CHECKING.advisor] }), /advisor.fallbacks\[0\] repeats/],
  [{ advisor: CHECKING.advisor }, /advisor must be an object/],
  [{ advisor: {} }, /advisor.model must be a model id, but is missing/],
  [{ tools: [tool("a"), tool("a")] }, /tools\[1\] repeats the name a. Rename/],
  [{ tools: [tool("advisor")] }, /tools\[0\] is named advisor/],
  [{ tools: [tool("a b")] }, /tools\[0\].name/],
  [{ tools: [{ name: "a" }] }, /tools\[0\].input_schema/],
  [{ tools: [() => {}] }, /tools\[0\] must be a tool, but is a function/],
  [{ tools: [{ type: "advisor_20260301", name: "advisor" }] }, /advisor option/],
  [{ repeatableTools: ["write"] }, /repeatableTools names write/],
  [{ modle: "x" }, /no option modle. Did you mean model\?/],
  [{ client: {} }, /client must be an SDK client/],
  [{ maxTokens: 200_000 }, /maxTokens .* to 128000/],
  [{ maxSteps: 0 }, /maxSteps/],
  [{ budgetUsd: Number.NaN }, /budgetUsd/],
  [{ retry: { attempts: 3 } }, /retry.attempts/],
  [{ system: 7 }, /system must be a string or an array of blocks/],
  [{ params: { resumption: { type: "enabled" } } }, /params.resumption cannot be set/],
  [{ params: { context_management: { edits: {} } } }, /params.context_management.edits must be an array/],
  [{ params: { fallbacks: ["claude-opus-5"] } }, /params.fallbacks must be an array of objects/],
  [{ inspect: 5 }, /inspect must be/],
  [{ params: { max_tokens: 5 } }, /Use the maxTokens option/],
  [{ params: { metadata: cycle } }, /params refers to itself/],
  [{ prices: { mine: { input: 1 } } }, /prices\["mine"\].cacheWrite5m/],
  [{ prices: { mine: { ...RATES, longContext: RATES } } }, /longContext.aboveTokens/],
])("a wrong option is named, with the way out: %#", (options, message) => {
  expect(() => start([], options)).toThrow(
    expect.objectContaining({ code: "invalid_option", message: expect.stringMatching(message) }),
  );
});

test.each([
  ["", {}, /empty/],
  [" \n", {}, /empty/],
  [[], {}, /empty/],
  [undefined, {}, /input must be a string or an array of blocks, but is missing/],
  [[{ type: "text" }], {}, /input\[0\].text/],
  [[cycle], {}, /refers to itself/],
  [[{ type: "tool_result", tool_use_id: "toolu_a" }], {}, /submitToolResults/],
  ["Go", { singal: null }, /Did you mean signal/],
  ["Go", { signal: new AbortController() }, /signal must be an AbortSignal/],
])(
  "a wrong send is refused before any request, with the history untouched: %#",
  async (input, options, message) => {
    const { conversation, simulator } = start([]);
    await expect(conversation.send(input, options)).rejects.toThrow(message);
    expect([simulator.requests, conversation.transcript]).toEqual([[], []]);
  },
);

test("an unknown event is refused by name", () => {
  expect(() => start([]).conversation.on("txt", () => {})).toThrow(/no event txt. The events are \*, text/);
});

test("a known bad pair is refused with the valid advisors, also among fallbacks and in an update", () => {
  const refusal = expect.objectContaining({
    code: "invalid_advisor_pair",
    message: expect.stringMatching(
      /claude-opus-4-8 cannot advise claude-sonnet-5-5. Valid advisors: claude-fable-5-2, .*claude-sonnet-5-5\.$/,
    ),
  });
  expect(() => start([], { advisor: { model: "claude-opus-4-8" } })).toThrow(refusal);
  expect(() => start([], advisor({ fallbacks: ["claude-opus-4-8"] }))).toThrow(refusal);
  const { conversation } = start([], { model: LENIENT.model, advisor: { model: LENIENT.advisor } });
  expect(() => conversation.update({ model: CHECKING.model })).toThrow(refusal);
});

test("the table has the 145 published pairs, and unknown ids pass", () => {
  const published = MODELS.filter(({ tier }) => tier).map(({ id }) => id);
  expect(
    published.flatMap((executor) => published.filter((other) => !isKnownBadPair(executor, other))),
  ).toHaveLength(145);
  expect([
    isKnownBadPair("claude-next", "claude-sonnet-4-6"),
    isKnownBadPair("claude-fable-5-2", "claude-next"),
  ]).toEqual([false, false]);
});

test.each([
  "claude-haiku-4-5-20251001",
  "claude-haiku-4-5@20251001",
  "us.anthropic.claude-haiku-4-5-20251001-v1:0",
  "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-haiku-4-5-v1",
  "anthropic/claude-haiku-4-5",
])("%s resolves in the table", (id) => {
  expect(findModel(id)?.id).toBe("claude-haiku-4-5");
});

test("the caller's objects are neither frozen nor changed, and later changes to them do not leak in", async () => {
  const input = [
    { type: "text", text: "Go \ud83d" },
    { type: "text", text: "" },
  ];
  const options = {
    system: [{ type: "text", text: "Be brief." }],
    params: { metadata: { user_id: "7" } },
    messages: [{ role: "user", content: [{ type: "text", text: "Earlier" }] }],
  };
  const copy = structuredClone({ input, options });
  const { conversation } = start([], options);
  await conversation.send(input);
  expect({ input, options }).toEqual(copy);
  input[0].text =
    options.system[0].text =
    options.params.metadata.user_id =
    options.messages[0].content[0].text =
      "changed";
  expect(JSON.stringify(conversation.messages)).not.toContain("changed");
  expect(() => conversation.messages[1].content.push({})).toThrow(TypeError);
  expect(conversation.messages[1].content).toEqual([{ type: "text", text: "Go \ufffd" }]);
});

describe("update", () => {
  test("merges into the advisor, so a cap is not lost, and can promote a fallback", async () => {
    const { conversation, offers } = start([], advisor({ maxCalls: 2, fallbacks: [CHECKING.fallback] }));
    conversation.update({ advisor: false });
    conversation.update({ advisor: { model: CHECKING.fallback } });
    await conversation.send("Go");
    expect(offers()).toMatchObject([{ model: CHECKING.fallback, max_uses: 2 }]);
  });

  test("of model and tools waits for a pending call, and a call made before it still runs", async () => {
    const script = [
      think("Hm"),
      consult("A", { pending: true }),
      callTool("read"),
      stop("tool_use"),
      callTool("read"),
      stop("tool_use"),
      callTool("write"),
    ];
    const { conversation, simulator, eventsOf, refused } = start(script);
    conversation.on("consultStarted", () => {
      conversation.update({ advisor: { maxCalls: 9 } });
      conversation.update({ model: "claude-opus-5-5", tools: [tool("write")] });
    });
    await conversation.send("Go");
    expect(simulator.requests.map(({ body }) => `${body.model} ${body.tools[0].name}`)).toEqual([
      `${CHECKING.model} read`,
      `${CHECKING.model} read`,
      "claude-opus-5-5 write",
      "claude-opus-5-5 write",
    ]);
    expect(eventsOf("toolFinished").map(({ result }) => result.content)).toEqual([
      "read ran",
      "read ran",
      "write ran",
    ]);
    expect(refused()).toEqual([]);
  });
});

test("an update does not read the caller's arrays again", async () => {
  const tools = [tool("read")];
  const { conversation, simulator } = start([], { tools, advisor: false });
  tools.push(tool("write"));
  conversation.update({ budgetUsd: 5 });
  await conversation.send("Go");
  expect(simulator.requests[0].body.tools).toHaveLength(1);
});

test("a defect inside the chart fails one turn, not the conversation", async () => {
  let isArmed = false;
  const inspect = ({ type }) => {
    if (type !== "@xstate.microstep" || !isArmed) return;
    isArmed = false;
    throw new Error("boom");
  };
  const { conversation, refused } = start([say("One."), stop(), say("Two.")], { inspect });
  await conversation.send("1");
  isArmed = true;
  await expect(conversation.send("2")).rejects.toMatchObject({
    code: "internal",
    message: expect.stringContaining("boom"),
  });
  expect([(await conversation.send("2")).text, refused()]).toEqual(["Two.", []]);
});
