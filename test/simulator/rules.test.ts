import { findViolation, pause, type SimulatorOptions, say } from "advisor-machine/testing";
import { describe, expect, it } from "vitest";
import {
  ADVISOR_BETA,
  advisor,
  assistant,
  BINDING_BETA,
  readFile,
  setUp,
  system,
  text,
  user,
} from "./harness.ts";

const go = user("Go.");
const call = { type: "server_tool_use", id: "srvtoolu_a", name: "advisor", input: {} };
const result = {
  type: "advisor_tool_result",
  tool_use_id: call.id,
  content: { type: "advisor_result", text: "A." },
};
const use = { type: "tool_use", id: "toolu_a", name: "read_file", input: {} };
const answer = { type: "tool_result", tool_use_id: use.id, content: "ok" };
const thought = { type: "thinking", thinking: "", signature: "real" };
const removal = (name: string) => system({ type: "tool_removal", tool: { type: "tool_reference", name } });
const marked = (ttl = "5m") => ({ ...text("Hi."), cache_control: { type: "ephemeral", ttl } });

const history = (...messages: unknown[]) => ({ messages });
const reply = (...content: unknown[]) => history(go, assistant(...content), go);
const answered = (fields: object) => history(go, assistant(use), user({ ...answer, ...fields }));
const tool = (fields: object) => ({ tools: [{ ...advisor, ...fields }] });
const opus = { model: "claude-opus-4-8" };
const inline = { ...opus, betas: [ADVISOR_BETA, "inline-tools-2026-09-15"] };
const binding = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "error" } };
const bound = { thinking: binding, betas: [ADVISOR_BETA, BINDING_BETA] };
const forced = { tools: [readFile], tool_choice: { type: "any" } };
const consulted = { ...reply(call, result), tools: [] };
const fourMarks = history(user(marked(), marked(), marked(), marked(), "More."));

/** The rule, part of its wording, a request that breaks it, and a near one that does not. */
const RULES: [string, string, object, object][] = [
  ["R1", "Input tag 'advisor_20260301'", { betas: [] }, {}],
  ["R1", "Input tag 'advisor_tool_result'", { ...consulted, betas: [] }, consulted],
  ["R2", "'advisor'", tool({ name: "mentor" }), tool({})],
  ["R2", "'5m' or '1h'", tool({ caching: { type: "ephemeral", ttl: "2h" } }), tool({ caching: null })],
  ["R3", "max_uses", tool({ max_uses: 0 }), tool({ max_uses: 1 })],
  ["R4", "max_tokens", tool({ max_tokens: 1023 }), tool({ max_tokens: 1024 })],
  ["R5", "cannot be used as an advisor", { model: "claude-opus-5-5" }, { model: "claude-opus-5-6" }],
  ["R6", "must be unique", { tools: [readFile, readFile] }, { tools: [readFile] }],
  ["R7", "no `advisor` tool", { ...history(go, assistant(call)), tools: [] }, history(go, assistant(call))],
  [
    "R8",
    "`srvtoolu_a` was found without a corresponding `advisor_tool_result`",
    history(go, assistant(call, use), user(answer), go),
    history(go, assistant(call, use), user(answer)),
  ],
  [
    "R9",
    "messages.1.content.1: unexpected `tool_use_id`",
    history(go, go, assistant("Hi."), assistant(result), go),
    history(go, assistant(call), assistant(result), go),
  ],
  ["R10", "messages.1: `tool_use` ids", history(go, assistant(use), user("Wait.", answer)), answered({})],
  ["R11", "messages.2.content.1", history(go, assistant(use), user(answer, answer)), answered({})],
  ["R12", "messages.1: all messages", reply(), history(go, assistant())],
  ["R13", "must be non-empty", reply("", "Hi."), reply("Hi.")],
  ["R13", "non-whitespace", reply(" "), reply(" ", "Hi.")],
  ["R14", "must be unique", reply(call, result, call, result), reply(call, result)],
  ["R15", "should match pattern", reply({ ...call, id: "a" }), reply(call, result)],
  ["R16", "cannot be empty", answered({ is_error: true, content: "" }), answered({ content: "" })],
  ["R17", "no low surrogate", history(user("\ud83d")), history(user("😀"))],
  ["R18", "text.index: Extra inputs", reply({ ...text("Hi."), index: 1 }), reply("Hi.")],
  ["R18", "max_tokens: Field required", { max_tokens: null }, {}],
  [
    "R19",
    "prefill",
    history(go, assistant("Hi")),
    { ...history(go, assistant("Hi")), model: "claude-haiku-4-5" },
  ],
  ["R20", "not supported for this model", { ...forced, model: "claude-opus-5-5" }, forced],
  ["R21", "trailing whitespace", history(go, assistant("Hi ")), reply("Hi ")],
  ["R22", "prompt is too long", history(user("x".repeat(4_100_000))), history(user("x".repeat(3_900_000)))],
  ["R25", "cannot be `thinking`", reply("Hi.", thought), reply(thought, "Hi.")],
  ["R26", "block_binding: Extra inputs", { thinking: binding }, bound],
  ["R26", "block_binding: Extra inputs", { ...bound, thinking: { ...binding, type: "disabled" } }, bound],
  ["R27", '"thinking.type.enabled"', { thinking: { type: "enabled" } }, { thinking: { type: "adaptive" } }],
  ["R28", "'system'", history(go, system("Note.")), { ...opus, ...history(go, system("Note.")) }],
  [
    "R29",
    "must follow",
    { ...opus, ...history(system("Note."), go) },
    { ...opus, ...history(go, system("Note.")) },
  ],
  [
    "R30",
    "beta",
    { ...opus, ...history(go, removal("advisor")) },
    { ...inline, ...history(go, removal("advisor")) },
  ],
  [
    "R31",
    "not defined",
    { ...inline, ...history(go, removal("x")) },
    { ...inline, ...history(go, removal("read_file")) },
  ],
  ["R32", "Found 5", { ...fourMarks, cache_control: { type: "ephemeral" } }, fourMarks],
  [
    "R33",
    "must not come after",
    history(user(marked(), marked("1h"))),
    history(user(marked("1h"), marked())),
  ],
  ["R34", "Invalid `signature`", reply({ ...thought, signature: "" }, "Hi."), reply(thought, "Hi.")],
  ["R35", "temperature", { temperature: 0 }, {}],
  ["R36", "at least one message", history(), history(go)],
  [
    "R38",
    "`tool_use` ids were found without",
    history(go, assistant(use, call, result), user(answer)),
    history(go, assistant(call, result, use), user(answer)),
  ],
];

it.each(RULES)("%s is refused with: %s", async (rule, wording, bad, good) => {
  const { create, request, simulator } = setUp({ script: [say("Unconsumed.")], signatures: false });
  await expect(create(bad)).rejects.toMatchObject({
    status: 400,
    apiMessage: expect.stringContaining(wording),
  });
  expect((await create(good)).content).toContainEqual(text("Unconsumed."));
  expect(simulator.refusals.map(({ refusal }) => refusal?.rule)).toEqual([rule]);
  expect(findViolation(request(bad), { signatures: false })?.rule).toBe(rule);
  expect(findViolation(request(good), { signatures: false })).toBeUndefined();
});

it("R37 is refused with 413", async () => {
  const { create } = setUp();
  await expect(create(history(user("x".repeat(2 ** 27))))).rejects.toMatchObject({ status: 413 });
});

describe("a switch", () => {
  it.each<[SimulatorOptions, object, string]>([
    [{ acceptsTrailingResult: false }, history(go, assistant(call, result)), "prefill"],
    [{ acceptsBlocksWithoutTool: false }, consulted, "advisor"],
    [{ knowsAdvisor: false }, {}, "advisor_20260301"],
    [{ knowsAdvisor: false }, { tools: [] }, ADVISOR_BETA],
    [{ acceptsBlankText: false }, reply(" ", "Hi."), "non-whitespace"],
    [{ acceptsBlockBinding: false }, bound, "block_binding"],
    [{ contextLimit: 500 }, {}, "> 500 maximum"],
    [{ models: { "claude-sonnet-5": false } }, {}, "model: claude-sonnet-5"],
  ])("%j refuses what is otherwise accepted", async (options, fields, wording) => {
    await expect(setUp(options).create(fields)).rejects.toThrow(wording);
    expect((await setUp().create(fields)).stop_reason).toBe("end_turn");
  });

  it("refuses advisor blocks where the advisor is unknown", async () => {
    await expect(setUp({ knowsAdvisor: false }).create({ ...consulted, betas: [] })).rejects.toThrow(
      "advisor",
    );
  });
});

it("tells a paused response from a prefill", async () => {
  const { create } = setUp({ script: [say("So far "), pause()] });
  await create();
  expect((await create(history(go, assistant("So far ")))).stop_reason).toBe("end_turn");
  await expect(create(history(go, assistant("So")))).rejects.toThrow("prefill");
  expect(findViolation(history(go, assistant("So")), { paused: true })).toBeUndefined();
});

it("finds a violation in what is not a request at all", () => {
  const cycle: unknown[] = [];
  cycle.push(cycle);
  for (const body of [
    null,
    [],
    {},
    history(null),
    history(user(7)),
    history(cycle),
    { ...reply("a"), tools: [1] },
  ]) {
    expect(findViolation(body)?.rule).toBe("R18");
  }
});
