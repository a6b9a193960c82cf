import { callTool, consult, say, stop, think } from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { CHECKING, start, tool } from "../support/harness.ts";

const system = "Be careful. ".repeat(2000);
const marked = (text, ttl = undefined) => [
  { type: "text", text, cache_control: { type: "ephemeral", ...(ttl && { ttl }) } },
];

test.each([
  [true, 4, true],
  [true, 6, false],
  ["1h", 6, true],
  [false, 0, false],
])("cache: %s, after %i minutes, hits: %s", async (cache, minutes, hits) => {
  let now = 0;
  const { conversation } = start([], { system, cache }, { now: () => now });
  await conversation.send("1");
  now += minutes * 60_000;
  expect((await conversation.send("2")).usage.byRole.executor.cacheReadTokens > 5000).toBe(hits);
});

test.each([
  ["four of the caller's own", { system: [1, 2, 3, 4].flatMap((n) => marked(`Part ${n}`)) }, "Go", undefined],
  ["a marker on the last block", {}, marked("Go", "1h"), undefined],
  [
    "a marker on an earlier block",
    {},
    [...marked("See", "1h"), { type: "text", text: "Go" }],
    { type: "ephemeral" },
  ],
  ["a 5m marker before a 1h cache", { system: marked("Rules"), cache: "1h" }, "Go", { type: "ephemeral" }],
  ["a 1h marker behind a 5m one", { system: marked("Rules") }, marked("Go", "1h"), { type: "ephemeral" }],
])("the automatic breakpoint respects %s", async (_, options, input, automatic) => {
  const { conversation, simulator, refused } = start([], options);
  await conversation.send(input);
  expect(simulator.requests[0].body.cache_control).toEqual(automatic);
  expect(refused()).toEqual([]);
});

test("markers inside a document count, and give way", async () => {
  const document = (parts) => [
    { type: "document", source: { type: "content", content: parts.flatMap((text) => marked(text)) } },
  ];
  const { conversation, simulator, refused } = start([think("Hm"), say("Yes."), stop()]);
  await conversation.send(document(["a", "b", "c", "d"]));
  await conversation.send(document(["e", "f", "g", "h"]));
  expect(simulator.requests.map(({ body }) => JSON.stringify(body).match(/cache_control/g).length)).toEqual([
    4, 4,
  ]);
  expect(refused()).toEqual([]);
});

test.each([
  [15, true],
  [25, false],
])("after an answer of %i blocks, the cache is read: %s", async (length, hits) => {
  const { conversation } = start(
    Array.from({ length }, () => say("Part. ")),
    { system },
  );
  await conversation.send("1");
  expect((await conversation.send("2")).usage.byRole.executor.cacheReadTokens > 5000).toBe(hits);
});

test("a marker on the system prompt keeps that much after a long answer", async () => {
  const { conversation } = start(
    Array.from({ length: 25 }, () => say("Part. ")),
    { system: marked(system) },
  );
  await conversation.send("1");
  expect((await conversation.send("2")).usage.byRole.executor.cacheReadTokens).toBeGreaterThan(5000);
});

test("markers that pile up, in messages and in tool results, give way to newer ones, and thinking stays bound", async () => {
  const { conversation, simulator, refused } = start(
    ({ step }) => [think("Hm"), step === 0 ? callTool("read") : say("Done.")],
    { tools: [tool("read", () => marked("File"))] },
  );
  for (const ttl of ["5m", "5m", "5m", "1h"]) await conversation.send(marked("Go", ttl));
  expect(refused()).toEqual([]);
  expect(simulator.requests.at(-1).body.thinking).toBeUndefined();
  expect(JSON.stringify(conversation.messages.slice(-4)).match(/cache_control/g)).toHaveLength(2);
});

describe("the advisor's cache", () => {
  async function readAtSecondConsult(options) {
    const { conversation, offers } = start(() => [think("Hm"), consult(), say("Done.")], {
      system,
      ...options,
    });
    await conversation.send("1");
    const { usage } = await conversation.send("2");
    expect(offers()[1]).toEqual(offers()[0]);
    return usage.byRole.advisor.cacheReadTokens;
  }
  const advisor = { model: CHECKING.advisor, caching: { type: "ephemeral" } };
  const haiku = {
    model: "claude-haiku-4-5",
    advisor,
    params: { thinking: { type: "enabled", budget_tokens: 2000 } },
  };

  test("is off by default", async () => expect(await readAtSecondConsult({})).toBe(0));
  test("hits when it is on", async () =>
    expect(await readAtSecondConsult({ advisor })).toBeGreaterThan(5000));
  test("keeps thinking where clearing it would defeat the cache, unless the caller clears it", async () => {
    const clearing = {
      ...haiku.params,
      betas: ["context-management-2025-06-27"],
      context_management: {
        edits: [{ type: "clear_thinking_20251015", keep: { type: "thinking_turns", value: 1 } }],
      },
    };
    expect(await readAtSecondConsult(haiku)).toBeGreaterThan(
      await readAtSecondConsult({ ...haiku, params: clearing }),
    );
  });
});
