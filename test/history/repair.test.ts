import { checkHistory, repairHistory } from "advisor-machine";
import { callTool, say } from "advisor-machine/testing";
import { describe, expect, it } from "vitest";
import { clientOf, outline, start } from "../support/harness.ts";
import {
  A,
  advice,
  answer,
  call,
  calledBy,
  found,
  image,
  output,
  program,
  READ,
  S,
  search,
  text,
  thought,
  toolChange,
  U,
  use,
  violationOf,
} from "./builders.ts";

const GO = U("Go.");
const MORE = U("More.");
const CONTINUE = { role: "user", content: "Continue from where you stopped." };
const withInput = (input) => [GO, A({ ...use(), input }), U(answer())];
const failed = (content) => [GO, A(use()), U({ ...answer("u", content), is_error: true })];
const interrupted = (id) => ({ ...answer(id, expect.stringContaining("interrupted")), is_error: true });
const TOO_DEEP = `${'{"a":'.repeat(300)}1${"}".repeat(300)}`;

it.each([
  ["input stored as JSON text", ["R15"], withInput('{"path":"a"}'), withInput({ path: "a" })],
  ["missing input", ["R15"], withInput(null), withInput({})],
  ["input that is cut-off JSON", ["R15"], withInput('{"pa'), withInput({ value: '{"pa' })],
  ["input that is a list", ["R15"], withInput([1]), withInput({ value: [1] })],
  ["input that is JSON text of a list", ["R15"], withInput("[1]"), withInput({ value: "[1]" })],
  ["input that is JSON text nested too deep", ["R15"], withInput(TOO_DEEP), withInput({ value: TOO_DEEP })],
  ["an error without content", ["R16"], failed([]), failed("The tool failed and gave no reason.")],
  [
    "an error with an image",
    ["R16"],
    failed([image()]),
    [GO, A(use()), U(answer("u", [text("The tool failed, with this output:"), image()]))],
  ],
  [
    "a whole response stored as a message",
    ["R18"],
    [GO, { ...A("Yes."), id: "msg_1", usage: {} }, MORE],
    [GO, A("Yes."), MORE],
  ],
  [
    "hidden thinking without its field",
    ["R18"],
    [GO, A({ type: "thinking", signature: "signed " }, "Yes."), MORE],
    [GO, A(thought(""), "Yes."), MORE],
  ],
  ["a tool change in a user message", ["R18"], [U("Go.", toolChange())], [GO]],
  ["cited user text", ["R35"], [U({ ...text("Go."), citations: [{}] })], [GO]],
  [
    "a document in a reply",
    ["R35"],
    [GO, A({ type: "document", source: {} }, "Yes."), MORE],
    [GO, A("Yes."), MORE],
  ],
  [
    "redacted advice without its blob",
    ["R8", "R34"],
    [
      GO,
      A(call(), { ...advice(), content: { type: "advisor_redacted_result", encrypted_content: "" } }, "Yes."),
      MORE,
    ],
    [GO, A("Yes."), MORE],
  ],
  [
    "a finished pair stored twice",
    ["R14", "R14"],
    [GO, A(call(), advice()), A(call(), advice()), MORE],
    [GO, A(call(), advice()), MORE],
  ],
  ["an answer stored twice", ["R11"], [GO, A(use()), U(answer(), answer())], [GO, A(use()), U(answer())]],
  [
    "two different calls with one id",
    ["R14"],
    [GO, A(use("u", { n: 1 }), use("u", { n: 2 })), U(answer("u", "One."), answer("u", "Two."))],
    [
      GO,
      A(use("u", { n: 1 }), use("repaired_1", { n: 2 })),
      U(answer("u", "One."), answer("repaired_1", "Two.")),
    ],
  ],
  [
    "a bad id whose replacement is taken",
    ["R15"],
    [GO, A(use("a.b"), use("repaired_0")), U(answer("a.b", "One."), answer("repaired_0"))],
    [GO, A(use("repaired_0_"), use("repaired_0")), U(answer("repaired_0_", "One."), answer("repaired_0"))],
  ],
  [
    "a bad id that other calls name as their caller",
    ["R15"],
    [GO, A(program("p.1"), calledBy("p.1", use())), U(answer())],
    [GO, A({ ...program("p.1"), id: "srvtoolu_repaired_0" }, calledBy("repaired_0", use())), U(answer())],
  ],
  [
    "an abandoned program whose calls were answered",
    ["R8"],
    [GO, A(program(), calledBy("p", use())), U(answer()), MORE],
    [GO, A(use()), U(answer()), MORE],
  ],
  [
    "an answer behind text",
    ["R10"],
    [GO, A(use()), U("More.", answer())],
    [GO, A(use()), U(answer(), "More.")],
  ],
  ["an answer in the reply", ["R10"], [GO, A(use(), answer())], [GO, A(use()), U(answer())]],
  [
    "one answer of two",
    ["R10"],
    [GO, A(use("a"), use("b")), U(answer("a"))],
    [GO, A(use("a"), use("b")), U(answer("a"), interrupted("b"))],
  ],
  ["a result before its call", ["R9"], [GO, A(advice(), call()), MORE], [GO, A(call(), advice()), MORE]],
  ["a reply that ends in thinking", ["R25"], [GO, A("Yes.", thought()), MORE], [GO, A("Yes."), MORE]],
  ["a pause that ends in whitespace", ["R21"], [GO, A(call(), "Asking. ")], [GO, A(call(), "Asking.")]],
  ["a system message in first place", ["R29"], [S("Be brief.", toolChange()), GO], [U("Be brief."), GO]],
  [
    "a tool change straight after a pause",
    ["R29"],
    [GO, A(search(), found()), S(toolChange()), A("Yes."), MORE],
    [GO, A(search(), found()), A("Yes."), MORE],
  ],
  [
    "a last message that is only an orphan",
    ["R11", "R19"],
    [GO, A("Yes."), U(answer())],
    [GO, A("Yes."), CONTINUE],
  ],
  [
    "an answer to a pending server call",
    ["R11"],
    [GO, A(call()), U({ ...answer(), tool_use_id: call().id })],
    [GO, A(call())],
  ],
])("repairs %s", (_, rules, given, expected) => {
  const { messages, changes } = repairHistory(given);
  expect(violationOf(given)).toBeDefined();
  expect(messages).toEqual(expected);
  expect(changes.map(({ rule }) => rule)).toEqual(rules);
  expect(violationOf(messages)).toBeUndefined();
});

it("gives a finding's rule, its place in the caller's array and plain words, and a change its action", () => {
  const messages = [GO, MORE, A("Yes."), A("So.", advice()), MORE];
  const problem = "The result answers srvtoolu_a, which is not a server call in this history.";
  expect(checkHistory(messages)).toEqual([{ rule: "R9", message: 3, block: 1, problem }]);
  expect(repairHistory(messages).changes).toEqual([
    { rule: "R9", message: 3, block: 1, problem, action: "Removed the block." },
  ]);
});

it.each([[[]], [[A()]], [[{ role: "system" }]]])("finds that %j holds no message", (messages) => {
  expect(checkHistory(messages)).toMatchObject([{ rule: "R36" }]);
});

it("lets types and fields that it does not know pass", () => {
  const novel = [
    { type: "hologram", index: 2 },
    { ...text("Yes."), mood: "calm" },
    program(),
    { ...output(), type: "novel_tool_result" },
  ];
  expect(checkHistory([GO, A(...novel), MORE])).toEqual([]);
});

it("finds nothing in content as the SDK's stream accumulator leaves it", async () => {
  const { simulator } = start([say("Reading."), callTool("read", { path: "a" })]);
  const request = { model: "claude-sonnet-5", max_tokens: 100, tools: [READ], messages: [GO] };
  const { content } = await clientOf(simulator).beta.messages.stream(request).finalMessage();
  expect(checkHistory([GO, A(...content), U({ ...answer(), tool_use_id: content[1].id })])).toEqual([]);
});

describe("the messages option", () => {
  it("leaves a last client call open, to be answered", async () => {
    const { conversation, refused } = start([], { messages: [GO, A(use())] });
    await conversation.submitToolResults([answer()]);
    expect(conversation.messages.slice(0, 3)).toEqual([GO, A(use()), U(answer())]);
    expect(refused()).toEqual([]);
  });

  it("drops an empty last reply and keeps trailing whitespace, since more will follow", () => {
    expect(start([], { messages: [GO, A("Yes. "), A()] }).conversation.messages).toEqual([GO, A("Yes. ")]);
  });

  it("counts earlier advice against the cap, even where the repair had to drop it", async () => {
    const messages = [GO, A(advice("lost"), call(), advice(), "Yes.")];
    const { conversation, offers } = start([], {
      messages,
      advisor: { model: "claude-opus-5-5", maxCalls: 3 },
    });
    await conversation.send("Next.");
    expect(offers()).toMatchObject([{ max_uses: 1 }]);
  });

  it("goes on from a history that ends in system messages", async () => {
    const settings = { role: "system", output_config: { effort: "low" } };
    const { conversation, refused } = start([], { messages: [GO, S("One."), S("Two."), settings] });
    await conversation.send("Next.");
    expect(outline(conversation.messages.filter(({ content }) => content))).toBe(
      "U[text] U[text] S[text] S[text] A[text]",
    );
    expect(refused()).toEqual([]);
  });
});
