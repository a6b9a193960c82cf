/** Work is counted as reads of the blocks, so that no clock is needed. */
import { checkHistory, removeAdvisor, repairHistory } from "advisor-machine";
import { describe, expect, it } from "vitest";
import { A, advice, answer, call, S, text, thought, toolChange, U, use, violationOf } from "./builders.ts";

const times = (count: number, make: (id: string) => unknown) =>
  Array.from({ length: count }, (_, n) => make(`n${n}`)).flat();

/** Each makes a damaged history of about `n` parts, to follow a user message. */
const SHAPES = {
  "one role throughout": (n) => times(n, (id) => A(use(id))),
  "one huge message": (n) => [
    { role: "assistant", content: times(n, (id) => [use(id), call(id), advice(id)]) },
  ],
  "answers in reverse, behind text": (n) => [
    { role: "assistant", content: times(n, use) },
    { role: "user", content: [text("First."), ...times(n, (id) => answer(id)).reverse()] },
  ],
  "one id for every call": (n) => times(n / 2, (id) => [A(use("u", { id })), U(answer("u", id))]),
  "one call stored again and again": (n) => times(n, () => A(call(), advice())),
  "every result a turn late": (n) => [
    ...times(n / 4, (id) => [A(call(id)), U("More.")]),
    ...times(n / 2, (id) => A(advice(id))),
  ],
  "thinking and whitespace in turn": (n) => [
    { role: "assistant", content: times(n, () => [text(" "), thought()]) },
  ],
  "replies that empty one after the other": (n) => [...times(n, () => A(" ", thought())), U("More.")],
  "system messages that strand each other": (n) => times(n / 2, () => [A(thought(), " "), S(toolChange())]),
};

function readsPerPart(shape, n: number, run): number {
  let reads = 0;
  const get = (block, key) => {
    reads += 1;
    return block[key];
  };
  const messages = [U("Go."), ...shape(n)];
  run(
    messages.map(({ role, content }) => ({
      role,
      content: content.map((block) => new Proxy(block, { get })),
    })),
  );
  return reads / n;
}

describe.each(Object.entries(SHAPES))("%s", (_, shape) => {
  it.each([
    ["checkHistory", checkHistory],
    ["repairHistory", repairHistory],
    ["removeAdvisor", (messages) => removeAdvisor({ model: "claude-sonnet-5-5", messages })],
  ])("costs %s no more for each part when it is ten times as long", (_, run) => {
    expect(readsPerPart(shape, 400, run)).toBeLessThan(1.2 * readsPerPart(shape, 40, run));
  });

  it("is repaired", () => {
    expect(violationOf(repairHistory([U("Go."), ...shape(40), U("Last.")]).messages)).toBeUndefined();
  });
});

it("repairs 100,000 messages of one role, and one message of 200,000 blocks", () => {
  const many = [U("Go."), ...SHAPES["replies that empty one after the other"](99_998)];
  expect(repairHistory(many).messages).toEqual([U("Go."), U("More.")]);
  const huge = [U("Go."), ...SHAPES["thinking and whitespace in turn"](100_000)];
  expect(repairHistory(huge).messages).toEqual([U("Go.")]);
});
