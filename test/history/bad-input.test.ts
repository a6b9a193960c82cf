import { checkHistory, removeAdvisor, repairHistory } from "advisor-machine";
import { describe, expect, it } from "vitest";
import { start } from "../support/harness.ts";
import { A, answer, U, use } from "./builders.ts";

const nest = (depth: number, wrap: (inner) => unknown) => Array.from({ length: depth }).reduce(wrap, {});
const withInput = (input) => [U("Go."), A(use("u", input))];
const cycle = U("Go.");
cycle.content.push(cycle);

const NOT_HISTORIES = [
  ["null", null, "messages must be an array, but is null"],
  ["text", "Hello", 'but is "Hello"'],
  ["one message", U("Go."), "but is an object"],
  ["a function", () => [], "but is a function"],
  ["a list of lists", [[U("Go.")]], "messages[0] must be an object, but is an array"],
  ["a list with a hole", Array(1), "messages[0] must be an object, but is missing"],
  [
    "another vendor's role",
    [{ role: "tool", content: "x" }],
    'messages[0].role must be "user", "assistant" or "system", but is "tool"',
  ],
  [
    "null content",
    [{ role: "assistant", content: null }],
    "messages[0].content must be a string or an array of blocks",
  ],
  ["a number for a block", [U("Go.", 7)], "messages[0].content[1] must be a block, but is 7"],
  ["a type that is no string", [U({ type: Object.create(null) })], "content[0].type must be a string"],
  ["text without text", [U({ type: "text" })], "content[0].text must be a string, but is missing"],
  ["a call without an id", [A({ ...use(), id: 1 })], "content[0].id must be a string"],
  ["a result that holds an object", [U(answer("u", {}))], "content[0].content must be a string or an array"],
  ["a bigint", withInput({ n: 1n }), "bigint"],
  ["a cycle", [cycle], "refers to itself"],
  ["absurd nesting", withInput(nest(100_000, (inner) => ({ inner }))), "more than 256 levels deep"],
  ["100,001 messages", Array(100_001).fill(U("Go.")), "it has 100001 messages, and the API takes 100000"],
  ["more than 128 MB", Array(129).fill(U("x".repeat(1024 * 1024))), "128 MB"],
];

describe.each([
  ["checkHistory", checkHistory],
  ["repairHistory", repairHistory],
  ["removeAdvisor", (messages) => removeAdvisor({ model: "claude-sonnet-5", messages })],
  ["the messages option", (messages) => start([], { messages })],
])("%s", (_, take) => {
  for (const [name, messages, words] of NOT_HISTORIES) {
    it(`refuses ${name}`, () => {
      const refusal = { code: "invalid_history", message: expect.stringContaining(words) };
      expect(() => take(messages)).toThrow(expect.objectContaining(refusal));
    });
  }
});

it("takes a result without content", () => {
  expect(checkHistory([U("Go."), A(use()), U({ type: "tool_result", tool_use_id: use().id })])).toEqual([]);
});

it.each([{ model: undefined }, { tools: {} }, { tools: [null] }, { betas: "advisor" }])(
  "removeAdvisor refuses a request with %o",
  (fields) => {
    const request = { model: "claude-sonnet-5", messages: [U("Go.")], ...fields };
    expect(() => removeAdvisor(request)).toThrow(expect.objectContaining({ code: "invalid_input" }));
  },
);

it("removeAdvisor refuses a missing request", () => {
  expect(() => removeAdvisor(undefined)).toThrow("messages must be an array, but is missing");
});
