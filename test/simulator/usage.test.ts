import type { BetaMessage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { consult, say, think } from "advisor-machine/testing";
import { describe, expect, it } from "vitest";
import { ADVISOR_BETA, advisor, assistant, readFile, setUp, text, user } from "./harness.ts";

const MINUTE = 60_000;
const long = user("word".repeat(5000));
const ephemeral = { type: "ephemeral" };
const advisorEntry = ({ usage }: BetaMessage) =>
  usage.iterations?.find(({ type }) => type === "advisor_message");

it("sums the executor's iterations at the top level, and leaves the advisor out", async () => {
  const { usage } = await setUp({
    script: [say("a"), consult("b", { outputTokens: 700 }), say("c")],
  }).stream();
  const [first, advice, second] = usage.iterations ?? [];
  expect(advice).toMatchObject({ type: "advisor_message", model: advisor.model, output_tokens: 700 });
  expect(first?.input_tokens).toBeGreaterThan(1000);
  expect(usage.input_tokens).toBe(Number(first?.input_tokens) + Number(second?.input_tokens));
  expect(usage.output_tokens).toBe(Number(first?.output_tokens) + Number(second?.output_tokens));
});

it.each([
  [undefined, 4200, 5900],
  [2048, 630, 840],
  [1024, 370, 480],
])("bills advice under max_tokens %s at %i to %i tokens", async (max_tokens, low, high) => {
  const reply = await setUp({ script: [consult()] }).create({ tools: [{ ...advisor, max_tokens }] });
  expect(advisorEntry(reply)?.output_tokens).toBeGreaterThanOrEqual(low);
  expect(advisorEntry(reply)?.output_tokens).toBeLessThanOrEqual(high);
});

describe("the executor's cache", () => {
  /** The tokens that a second request reads from the cache. */
  async function secondRead(second: object, { first = {}, afterMs = 0 } = {}) {
    let time = 0;
    const { create } = setUp({ now: () => time }, { cache_control: ephemeral, messages: [long], ...first });
    await create();
    time += afterMs;
    return (await create(second)).usage.cache_read_input_tokens;
  }
  const grown = (blocks: number) => ({ messages: [long, user(...Array(blocks).fill("More."))] });

  it("is read within its lifetime", async () => {
    expect(await secondRead({}, { afterMs: 4 * MINUTE })).toBeGreaterThan(6000);
    expect(await secondRead({}, { afterMs: 6 * MINUTE })).toBe(0);
    const first = { cache_control: { ...ephemeral, ttl: "1h" } };
    expect(await secondRead({}, { first, afterMs: 59 * MINUTE })).toBeGreaterThan(6000);
  });

  it("needs a marker and a minimum size", async () => {
    expect(await secondRead({}, { first: { cache_control: undefined } })).toBe(0);
    expect(await secondRead({}, { first: { messages: [user("Hi.")], tools: [] } })).toBe(0);
  });

  it("looks back 20 positions", async () => {
    expect(await secondRead(grown(19))).toBeGreaterThan(6000);
    expect(await secondRead(grown(20))).toBe(0);
  });

  it("is lost whole to a change of tools, and from the messages on to tool_choice", async () => {
    const first = { system: [{ ...text("rule".repeat(1000)), cache_control: ephemeral }] };
    expect(await secondRead({ tools: [{ ...advisor, max_uses: 2 }, readFile] }, { first })).toBe(0);
    expect(await secondRead({ tool_choice: { type: "none" } }, { first })).toBeCloseTo(2000, -2);
  });

  it("gets a 5m breakpoint after a server result", async () => {
    const { create } = setUp({ script: [consult(), say("Ok.")] });
    const { usage } = await create({ messages: [long], cache_control: { ...ephemeral, ttl: "1h" } });
    const [first, , second] = usage.iterations ?? [];
    expect(first?.cache_creation?.ephemeral_1h_input_tokens).toBe(second?.cache_read_input_tokens);
    expect(second?.cache_creation?.ephemeral_5m_input_tokens).toBeGreaterThan(0);
    expect(usage.cache_creation).toEqual(first?.cache_creation);
  });
});

describe("the advisor's cache", () => {
  const haiku = { model: "claude-haiku-4-5" };
  const keepAll = {
    betas: [ADVISOR_BETA, "context-management-2025-06-27"],
    context_management: { edits: [{ type: "clear_thinking_20251015", keep: "all" }] },
  };

  it.each([
    ["is read by the next consult", {}, true],
    ["is off by default", { tools: [advisor] }, false],
    ["is defeated when thinking is cleared", haiku, false],
    ["survives when thinking is kept", { ...haiku, ...keepAll }, true],
  ])("%s", async (_, fields, hits) => {
    const script = () => [think("Hm."), consult(), say("Ok.")];
    const { create } = setUp({ script }, { tools: [{ ...advisor, caching: ephemeral }], ...fields });
    const first = await create({ messages: [long] });
    const second = await create({ messages: [long, assistant(...first.content), user("On.")] });
    expect(Number(advisorEntry(second)?.cache_read_input_tokens) > 5000).toBe(hits);
  });
});
