import fc from "fast-check";
import { expect, it } from "vitest";
import { regrow } from "../../src/history/regrow.ts";
import { repair } from "../../src/history/repair.ts";
import { A, advice, answer, call, U, use } from "./builders.ts";
import { damagedHistories } from "./damage.ts";
import { forAll } from "./law.ts";
import { validHistories } from "./valid-histories.ts";

const histories = fc.oneof(validHistories, damagedHistories(1), damagedHistories(4));
const taken = (messages) => regrow(messages, []).messages;

function expectFullRepair(given, known) {
  expect(JSON.stringify(regrow(given, known))).toBe(JSON.stringify(repair(given, true)));
}

it("gives what a full repair gives, whichever beginning of the history it knows", () => {
  forAll(histories, (given) => {
    for (const length of given.keys()) expectFullRepair(given, taken(given.slice(0, length + 1)));
  });
});

it("gives what a full repair gives, whatever follows the history that it knows", () => {
  forAll(fc.tuple(histories, histories), ([first, second]) => {
    const known = taken(first);
    expectFullRepair(structuredClone([...known, ...second]), known);
    expectFullRepair(second, known);
  });
});

const steps = [U("Go"), A(use("a")), U(answer("a")), A(use("b")), U(answer("b"))];
const pending = [U("Go"), A(call("c"), use("a")), ...steps.slice(2)];

it.each([
  ["an id that an early call has", steps, [A({ ...use("a"), name: "other" }), U(answer("a"))]],
  ["a new turn behind an early pending call", pending, [A("Done."), U("Next")]],
])("notices %s", (_, earlier, later) => {
  const known = taken(earlier);
  expect(known).toEqual(earlier);
  expect(regrow([...earlier, ...later], known).changes).not.toEqual([]);
  expectFullRepair([...earlier, ...later], known);
});

it("keeps the known object for each message that is the same, and shares none of the caller's", () => {
  const known = taken(steps);
  const grown = [...steps, A(call("c"), advice("c"), "Done.")];
  for (const given of [grown, [...grown, U("")]]) {
    const { messages } = regrow(given, known);
    expect(messages.map((message) => known.indexOf(message))).toEqual([0, 1, 2, 3, 4, -1]);
    expect(messages.filter((message) => given.includes(message))).toEqual([]);
  }
});

it.each([
  ["another order of keys", { y: 2, x: [1] }],
  ["one more key", { x: [1], y: 2, z: 3 }],
  ["one key less", { x: [1] }],
  ["one more item", { x: [1, 1], y: 2 }],
  ["an object for an array", { x: { 0: 1 }, y: 2 }],
])("tells an input with %s from the known one", (_, input) => {
  const withInput = (value) => steps.with(1, A({ ...use("a"), input: value }));
  expectFullRepair(withInput(input), taken(withInput({ x: [1], y: 2 })));
});

it("names a new message that is none by its place in the whole history", () => {
  expect(() => regrow([...steps, { role: "assistant", content: 7 }], taken(steps))).toThrow(
    "messages[5].content",
  );
});
