/** What depends on how a response is cut into reads. */
import { say, think } from "advisor-machine/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { joinDeltas } from "../../src/protocol/join-deltas.ts";
import { runs } from "../support/arbitraries.ts";
import { start } from "../support/harness.ts";

const FIELDS = {
  text_delta: "text",
  thinking_delta: "thinking",
  input_json_delta: "partial_json",
  hum_delta: "text",
};

function frame({ index = 0, type = "text_delta", text, padding = "" }) {
  const data = JSON.stringify({ type: "content_block_delta", index, delta: { type, [FIELDS[type]]: text } });
  return `event: content_block_delta\ndata: ${data.slice(0, -1)}${padding}}\n\n`;
}

/** Each character of each whole event, with the block and kind that it came in. */
function characters(stream) {
  return [...stream.matchAll(/data: (\{[^\n]*)\n\n/g)].flatMap(([, data]) => {
    const { index, delta } = JSON.parse(data);
    return delta[FIELDS[delta.type]].split("").map((character) => `${index} ${delta.type} ${character}`);
  });
}

test("the deltas of one read are one event, and those of separate reads stay apart", async () => {
  const text = 'He said "go".\n'.repeat(40);
  const together = start([think("Hm, ".repeat(20)), say(text)], {}, { chunkBytes: 1e6 });
  const apart = start([say(text)]);
  await Promise.all([together, apart].map(({ conversation }) => conversation.send("Go")));
  expect(together.eventsOf("thinking")).toHaveLength(1);
  expect(together.eventsOf("text")).toEqual([{ type: "text", text }]);
  expect(apart.eventsOf("text")).toHaveLength(text.length / 16);
});

test("joining loses, moves and holds back nothing, wherever a read ends", () => {
  const unit = fc.constantFrom(
    "a",
    '"',
    "\\",
    "\n",
    "}",
    "\u2028",
    "\ud83d",
    "\ude00",
    '"}}\n\n',
    frame({ text: "b" }),
  );
  const delta = fc.record({
    index: fc.constantFrom(1, 1, 1, 11),
    type: fc.constantFrom("text_delta", "text_delta", "text_delta", ...Object.keys(FIELDS)),
    text: fc.string({ unit, maxLength: 4 }),
    padding: fc.constantFrom("", "   "),
  });
  const property = fc.property(fc.array(delta), fc.nat(), (deltas, place) => {
    const stream = deltas.map(frame).join("");
    const cut = place % (stream.length + 1);
    const [first, second] = [stream.slice(0, cut), stream.slice(cut)];
    expect(characters(joinDeltas(first))).toEqual(characters(first));
    expect(characters(joinDeltas(first) + joinDeltas(second))).toEqual(characters(stream));
  });
  fc.assert(property, runs(500));
});

test("a read of any size is joined, and a delta of any size passes", () => {
  const many = frame({ text: '"' }).repeat(200_000);
  expect(joinDeltas(many).length).toBeLessThan(many.length / 20);
  const huge = frame({ text: '"'.repeat(10_000_000) }).repeat(2);
  expect(joinDeltas(huge) === huge).toBe(true);
});
