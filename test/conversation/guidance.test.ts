import { callTool, consult, fail, pause, say, stop, think } from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { blocksIn, CHECKING, start } from "../support/harness.ts";

const guided = (guidance, model = "claude-haiku-5-5") => ({
  model,
  advisor: { model: CHECKING.advisor, guidance },
});
const notesIn = ({ transcript }) =>
  transcript.filter(({ type }) => type === "note").map(({ reason }) => reason);
const twoCalls = [
  think("Hm"),
  callTool("read"),
  stop("tool_use"),
  think("Hm"),
  callTool("read"),
  say("Done."),
  stop(),
];

test.each([
  [undefined, /^You have an `advisor` tool.*more\.$/s],
  ["Be brief.", /^You have an `advisor` tool.*Be brief\.$/s],
  [[{ type: "text", text: "Be brief." }], /^You have an `advisor` tool.*Be brief\.$/s],
])("timing advice goes ahead of the system prompt %j", async (system, wanted) => {
  const { conversation, simulator } = start([], { ...guided({ timing: true }), system });
  await conversation.send("Go");
  expect(
    blocksIn([{ content: simulator.requests[0].body.system }])
      .map(({ text }) => text)
      .join(""),
  ).toMatch(wanted);
});

test("on Haiku it adds a brevity line and one nudge, and never edits the prefix", async () => {
  const { conversation, simulator, refused } = start([fail(529), ...twoCalls], guided(true));
  await conversation.send("Go");
  expect(notesIn(conversation)).toEqual(["brevity", "nudge"]);
  expect(conversation.messages[1].content).toContain("80 words");
  expect(simulator.requests.at(-1).body.thinking).toBeUndefined();
  expect(refused()).toEqual([]);
});

test.each([
  ["on Sonnet", twoCalls, CHECKING.model],
  ["after a consult", [consult(), callTool("read")], undefined],
  ["as a reminder while a call is pending", [consult("A", { pending: true }), callTool("read")], undefined],
])("there is no nudge %s", async (_, script, model) => {
  const { conversation, refused } = start(script, guided(true, model));
  await conversation.send("Go");
  expect(notesIn(conversation)).toEqual(["brevity"]);
  expect(refused()).toEqual([]);
});

describe("consult: true", () => {
  test("forces the first request only, where the model allows it", async () => {
    const { conversation, simulator } = start([callTool("read")], guided(false));
    expect((await conversation.send("Go", { consult: true })).consults).toHaveLength(1);
    expect(simulator.requests.map(({ body }) => body.tool_choice?.name)).toEqual(["advisor", undefined]);
    expect(notesIn(conversation)).toEqual([]);
  });

  test.each([
    { model: CHECKING.model },
    { model: "claude-next" },
    { model: "claude-haiku-4-5", params: { thinking: { type: "enabled", budget_tokens: 2000 } } },
  ])("asks once where it does not: %j", async (options) => {
    const { conversation, refused } = start([fail(529), ...twoCalls], options);
    await conversation.send("Go", { consult: true });
    expect(notesIn(conversation)).toEqual(["ask"]);
    expect(refused()).toEqual([]);
  });

  test("gives way to the cap, and needs an advisor", async () => {
    const { conversation } = start([], { advisor: { model: CHECKING.advisor, maxCalls: 0 } });
    expect(await conversation.send("Go", { consult: true })).toMatchObject({
      status: "completed",
      consults: [],
    });
    conversation.update({ advisor: false });
    await expect(conversation.send("Go", { consult: true })).rejects.toThrow(/needs an advisor/);
  });
});

test("the nudge follows the first tool results, also after a pause", async () => {
  const { conversation, refused } = start([say("Hm."), pause(), ...twoCalls], guided({ nudge: true }));
  await conversation.send("Go");
  expect(notesIn(conversation)).toEqual(["nudge"]);
  expect(refused()).toEqual([]);
});

test("guidance goes ahead of a trailing system message", async () => {
  const messages = [
    { role: "user", content: "Hi" },
    { role: "system", content: "Be terse." },
  ];
  const { conversation, refused } = start([], { ...guided({ maxWords: 50 }, CHECKING.model), messages });
  await conversation.send("Go", { consult: true });
  expect(notesIn(conversation)).toEqual(["brevity", "ask", "system_message_moved"]);
  expect(refused()).toEqual([]);
});

test.each([
  ["forced", "claude-sonnet-5", ["ask"]],
  ["asked for", CHECKING.model, ["ask", "ask"]],
])("a consult that was %s is asked for after a pause for compaction", async (_, model, notes) => {
  const edit = {
    type: "compact_20260112",
    trigger: { type: "input_tokens", value: 50_000 },
    pause_after_compaction: true,
  };
  const params = { betas: ["compact-2026-01-12"], context_management: { edits: [edit] } };
  const { conversation, refused } = start([], { model, params });
  await conversation.send("Read this. ".repeat(30_000), { consult: true });
  expect(notesIn(conversation)).toEqual(notes);
  expect(conversation.messages.at(-3).content).toMatchObject([{ type: "compaction" }]);
  expect(conversation.messages.at(-2).content).toMatch(/^Consult the advisor/);
  expect(refused()).toEqual([]);
});

test("a view that a rejected input has left empty gets the API's refusal", async () => {
  const messages = [
    { role: "user", content: "Hi" },
    { role: "system", content: "Be terse." },
  ];
  const { conversation } = start([fail(400, { message: "messages.0.content.0: Not accepted" })], {
    messages,
  });
  await expect(conversation.resume()).rejects.toMatchObject({ code: "invalid_request" });
  expect(conversation.messages).toEqual([]);
  expect((await conversation.send("Go")).status).toBe("completed");
});
