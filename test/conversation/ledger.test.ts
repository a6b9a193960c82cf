import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createConversation, openConversation, priceUsage } from "advisor-machine";
import { fileStore } from "advisor-machine/stores/file";
import {
  breakStream,
  callTool,
  consult,
  createSimulator,
  say,
  searchWeb,
  think,
} from "advisor-machine/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { billOf, CHECKING, clientOf, start, tool, WEB_SEARCH } from "../support/harness.ts";
import { blockEvents, opening, overWire, sse } from "../support/wire.ts";

const counts = (input_tokens, cache_read_input_tokens, fiveMinutes, oneHour, output_tokens) => ({
  input_tokens,
  cache_read_input_tokens,
  cache_creation_input_tokens: fiveMinutes + oneHour,
  cache_creation: { ephemeral_5m_input_tokens: fiveMinutes, ephemeral_1h_input_tokens: oneHour },
  output_tokens,
});
const MILLION = counts(1e6, 0, 0, 0, 0);
const RATES = { input: 1, cacheWrite5m: 1, cacheWrite1h: 1, cacheRead: 1, output: 1 };

describe("priceUsage", () => {
  test("the published response: the advisor is in the bill, and the context is not doubled", () => {
    const iterations = [
      { type: "message", ...counts(2, 11873, 0, 12145, 26) },
      { type: "advisor_message", model: "claude-opus-5-5", ...counts(25601, 0, 0, 0, 697) },
      { type: "message", model: null, ...counts(2, 24018, 388, 0, 179) },
    ];
    const usage = priceUsage({
      model: "claude-sonnet-5-5",
      usage: { ...counts(4, 35891, 0, 12145, 205), cache_creation_input_tokens: 12533, iterations },
    });
    expect(usage.costUsd).toBeCloseTo(0.1715411, 10);
    expect(usage.contextTokens).toBe(24_408);
    expect(usage.byRole.advisor).toEqual(usage.byModel["claude-opus-5-5"]);
    expect(usage.byRole.executor).toMatchObject({
      cacheWrite5mTokens: 388,
      cacheWrite1hTokens: 12145,
      outputTokens: 205,
    });
  });

  test("searches are the executor's, also in a response that opens with advice", () => {
    const iterations = [{ type: "advisor_message", model: CHECKING.advisor }, { type: "message" }];
    const usage = { iterations, server_tool_use: { web_search_requests: 2 } };
    const { executor, advisor } = priceUsage({ model: CHECKING.model, usage }).byRole;
    expect([executor.costUsd, advisor.costUsd]).toEqual([0.02, 0]);
  });

  test.each([
    ["us.anthropic.claude-sonnet-5-5", "claude-sonnet-5-5"],
    ["claude-next", "claude-next-20270101"],
  ])("a price given for %s holds when an iteration says %s", (model, reported) => {
    const usage = { iterations: [{ type: "message", model: reported, ...MILLION }] };
    expect(priceUsage({ model, usage }, { prices: { [model]: RATES } }).costUsd).toBe(1);
  });

  test.each([
    ["an irregular read price", "claude-fable-5-2", counts(0, 1e6, 0, 0, 0), 0.2],
    ["the short tier, at its edge", "claude-haiku-5-5", counts(0, 100_000, 0, 0, 1e6), 0.501],
    ["the long tier, cached tokens counted", "claude-haiku-5-5", counts(1, 100_000, 0, 0, 1e6), 2.5050005],
    ["web search", "claude-sonnet-5", { ...MILLION, server_tool_use: { web_search_requests: 3 } }, 2.03],
    ["a batch in the US", "claude-sonnet-5", { ...MILLION, service_tier: "batch", inference_geo: "us" }, 1.1],
    ["a cache write in fast mode", "claude-opus-5-5", { ...counts(0, 0, 1e6, 0, 0), speed: "fast" }, 10],
    [
      "compaction",
      "claude-sonnet-5",
      {
        ...MILLION,
        iterations: [
          { type: "compaction", ...MILLION },
          { type: "message", ...MILLION },
        ],
      },
      4,
    ],
  ])("%s", (_, model, usage, costUsd) => {
    expect(priceUsage({ model, usage }).costUsd).toBeCloseTo(costUsd, 10);
  });

  test("an unknown price is unknown, never zero, until it is given", () => {
    expect(priceUsage({ model: "constructor", usage: MILLION })).toMatchObject({
      costUsd: null,
      byModel: { constructor: { inputTokens: 1e6, costUsd: null } },
    });
    expect(priceUsage({ model: "claude-opus-5-6", usage: { ...MILLION, speed: "fast" } }).costUsd).toBeNull();
    expect(
      priceUsage({ model: "claude-next", usage: MILLION }, { prices: { "claude-next": RATES } }).costUsd,
    ).toBe(1);
    expect(
      priceUsage(
        { model: "us.anthropic.claude-sonnet-5-v1", usage: MILLION },
        { prices: { "claude-sonnet-5": RATES } },
      ).costUsd,
    ).toBe(1);
    expect(() => priceUsage({})).toThrow(/model.*usage/);
  });
});

test("turns add up to the conversation, which is what the API billed", async () => {
  const { conversation, simulator, eventsOf } = start(({ step }) =>
    step === 0 ? [consult(), callTool("read")] : [say("Done.")],
  );
  const turns = [await conversation.send("1"), await conversation.send("2")];
  expect(turns[0].usage.costUsd + turns[1].usage.costUsd).toBeCloseTo(conversation.usage.costUsd, 12);
  expect(conversation.usage.costUsd).toBeCloseTo(billOf(simulator), 12);
  expect(conversation.usage.estimatedUsd).toBe(0);
  expect(eventsOf("usage").at(-1).total).toEqual(conversation.usage);
});

test.each([
  [{}, 0],
  [{ cache: false }, 0],
  [{ advisor: { model: CHECKING.advisor, caching: true } }, 1],
])(
  "wherever a stream breaks, the estimate is marked and covers the bill: %j",
  async (options, earlierTurns) => {
    for (let afterEvents = 0; afterEvents < 22; afterEvents++) {
      const broken = [
        think("Hm"),
        say("Asking."),
        consult(),
        searchWeb("pools"),
        say("Half"),
        breakStream("reset", { afterEvents }),
      ];
      const { conversation, simulator } = start([], {
        ...options,
        tools: [WEB_SEARCH],
        system: "Be careful. ".repeat(400),
      });
      if (earlierTurns) await conversation.send("Before");
      simulator.enqueue(...broken);
      await conversation.send("Go");
      expect(conversation.usage.costUsd, `after ${afterEvents} events`).toBeGreaterThanOrEqual(
        billOf(simulator) - 1e-12,
      );
      if (afterEvents < 15) expect(conversation.usage.estimatedUsd).toBeGreaterThan(0);
    }
  },
);

describe("budgetUsd", () => {
  test("no request starts once it is spent, and the turn goes on when it is raised", async () => {
    const { conversation, simulator } = start([consult(), callTool("read"), say("Done.")], {
      budgetUsd: 0.001,
    });
    expect(await conversation.send("Go")).toMatchObject({ status: "limit_reached", limit: "budgetUsd" });
    expect((await conversation.resume()).status).toBe("limit_reached");
    expect(simulator.requests).toHaveLength(1);
    conversation.update({ budgetUsd: 1 });
    expect((await conversation.resume()).text).toBe("Done.");
  });

  test("stops retries too", async () => {
    const { conversation, simulator } = start(() => [say("Half"), breakStream("end")], { budgetUsd: 0.0001 });
    expect((await conversation.send("Go")).status).toBe("limit_reached");
    expect(simulator.requests).toHaveLength(1);
  });

  test.each([
    [{ model: "claude-next" }, /price of claude-next\./],
    [{ advisor: { model: CHECKING.advisor, fallbacks: ["claude-next"] } }, /price of claude-next\./],
    [{ params: { fallbacks: [{ model: "claude-next" }] } }, /price of claude-next\./],
    [{ params: { speed: "fast" } }, /fast mode/],
  ])("is refused at the start if a price is unknown: %j", (options, message) => {
    expect(() => start([], { ...options, budgetUsd: 1 })).toThrow(
      expect.objectContaining({ code: "unknown_price", message: expect.stringMatching(message) }),
    );
  });

  test("counts as spent after a cost that nobody knows", async () => {
    const { conversation } = start([], { model: "claude-next" });
    await conversation.send("Go");
    conversation.update({ model: CHECKING.model, budgetUsd: 100 });
    expect((await conversation.send("Go")).limit).toBe("budgetUsd");
  });
});

test("a stream that breaks inside a tool's input is estimated with that input", async () => {
  const script = [callTool("read", { body: "x".repeat(100_000) }), breakStream("reset", { afterEvents: 95 })];
  const { conversation, simulator } = start(script, {}, { deltaCharacters: 1000 });
  await conversation.send("Go");
  expect(conversation.usage.costUsd).toBeGreaterThanOrEqual(billOf(simulator));
});

test("a lost request is estimated at the rate of its cache", async () => {
  const { conversation } = start([say("Hi"), breakStream("end", { afterEvents: 0 })], { cache: "1h" });
  await conversation.send("Go");
  expect(
    conversation.transcript.find(({ charges }) => charges).charges[0].cacheWrite1hTokens,
  ).toBeGreaterThan(0);
});

test("a price that is given later lets a budget hold again", async () => {
  const { conversation } = start([consult()], { model: "claude-next" });
  await conversation.send("Go");
  conversation.update({ prices: { "claude-next": RATES }, budgetUsd: 1e-6 });
  expect((await conversation.send("Go")).limit).toBe("budgetUsd");
  conversation.update({ budgetUsd: 100 });
  expect((await conversation.resume()).status).toBe("completed");
});

test("priceUsage refuses half a price", () => {
  expect(() => priceUsage({ model: "mine", usage: MILLION }, { prices: { mine: { input: 1 } } })).toThrow(
    /cacheWrite5m/,
  );
});

test("the estimated output of a broken response is priced at its prompt's tier", async () => {
  const longContext = { ...RATES, output: 1000, aboveTokens: 5000 };
  const { conversation, eventsOf } = start([say("word ".repeat(200)), breakStream("close")], {
    prices: { [CHECKING.model]: { ...RATES, longContext } },
  });
  await conversation.send("word ".repeat(10_000));
  const output = eventsOf("usage")[0].charges.at(-1);
  expect(output).toMatchObject({ estimated: true, inputTokens: 0 });
  expect(output.costUsd).toBeCloseTo(output.outputTokens / 1000);
});

const base64 = (media_type, megabytes) => ({
  type: "base64",
  media_type,
  data: "AAAA".repeat(megabytes * 333_333),
});

test.each([
  ["an image of 2 MB", { type: "image", source: base64("image/png", 2) }, 5000],
  ["a linked image", { type: "image", source: { type: "url", url: "https://example.com/a.png" } }, 5000],
  ["a PDF of 1 MB", { type: "document", source: base64("application/pdf", 1) }, 66_000],
  ["a PDF of 20 MB", { type: "document", source: base64("application/pdf", 20) }, 1e6],
])("the estimate for %s does not take its bytes for text, nor pass the context", async (_, block, tokens) => {
  const { conversation } = overWire([sse({ type: "error", error: { type: "overloaded_error" } })]);
  await conversation.send([block]);
  const written = conversation.usage.byRole.executor.cacheWrite5mTokens;
  expect(written).toBeGreaterThanOrEqual(tokens);
  expect(written).toBeLessThan(tokens + 3000);
});

describe.each([false, true])("a budget that a listener lowers, with a store: %s", (isStored) => {
  async function begin(script, mode) {
    const simulator = createSimulator({ script });
    const options = {
      client: clientOf(simulator),
      model: CHECKING.model,
      advisor: { model: CHECKING.advisor, mode },
      tools: [tool("read")],
      retry: { maxAttempts: 1 },
    };
    if (!isStored) return { simulator, conversation: createConversation(options) };
    const folder = await mkdtemp(join(tmpdir(), "budget-"));
    const conversation = await openConversation({ ...options, store: fileStore(folder), id: "one" });
    onTestFinished(() => rm(folder, { recursive: true }));
    return { simulator, conversation };
  }

  test.each([
    ["a pause", "usage", [consult("Wait.", { pending: true }), say("Done.")], "auto"],
    ["a tool", "toolFinished", [callTool("read"), say("Done.")], "auto"],
    ["a client-side call", "usage", [consult(), say("Done.")], "client"],
  ])("stops the request after %s, and the turn can go on", async (_, event, script, mode) => {
    const { conversation, simulator } = await begin(script, mode);
    const leave = conversation.on(event, () => conversation.update({ budgetUsd: 0 }));
    expect(await conversation.send("Go")).toMatchObject({ status: "limit_reached", limit: "budgetUsd" });
    expect(simulator.requests).toHaveLength(1);
    leave();
    conversation.update({ budgetUsd: 5 });
    expect((await conversation.resume()).text).toBe("Done.");
    expect(simulator.refusals).toEqual([]);
    expect(conversation.usage.costUsd).toBeCloseTo(billOf(simulator), 10);
  });

  test("lets a response that is under way finish", async () => {
    const { conversation } = await begin([say("A long answer. ".repeat(20))], "auto");
    conversation.on("text", () => conversation.update({ budgetUsd: 0 }));
    expect((await conversation.send("Go")).status).toBe("completed");
  });
});

test("a model that only `prices` knows is estimated too", async () => {
  const options = { model: "claude-next", prices: { "claude-next": RATES } };
  const { conversation } = overWire([sse({ type: "error", error: { type: "overloaded_error" } })], options);
  expect((await conversation.send("Go")).usage.estimatedUsd).toBeGreaterThan(0.001);
});

test("a stream that breaks after a compaction is booked at no less than it cost", async () => {
  const params = {
    betas: ["compact-2026-01-12"],
    context_management: { edits: [{ type: "compact_20260112" }] },
  };
  const { conversation, simulator } = start([say("Half"), breakStream("reset"), say("Done.")], { params });
  const { usage } = await conversation.send("abc ".repeat(160_000));
  expect(simulator.requests[0].delivered[0].type).toBe("compaction");
  expect(usage.costUsd).toBeGreaterThanOrEqual(billOf(simulator));
});

test("a call's input is estimated as text, whatever it looks like", async () => {
  const input = {
    content: Array(100).fill({ type: "image" }),
    source: { type: "base64", data: { toString: 1 } },
  };
  const call = blockEvents(0, { type: "tool_use", id: "toolu_1", name: "read", input });
  const { conversation } = overWire([sse(opening(), call)]);
  expect((await conversation.send("Go")).usage.byRole.executor.outputTokens).toBeLessThan(1000);
});

test("a price is not lent to a model of a similar id", () => {
  expect(
    priceUsage({ model: "house-v2", usage: MILLION }, { prices: { "house-v1": RATES } }).costUsd,
  ).toBeNull();
});
