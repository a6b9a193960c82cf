import { APIConnectionError } from "@anthropic-ai/sdk";
import { breakStream, consult, fail, say, stop } from "advisor-machine/testing";
import { expect, it } from "vitest";
import { setUp, text } from "./harness.ts";

it("fails one request as told", async () => {
  const script = [fail(429, { retryAfter: 7, errorCode: "slow_down" }), fail("connection"), say("Back.")];
  const { create, simulator } = setUp({ script });
  const error = await create().catch((thrown) => thrown);
  expect(error).toMatchObject({ status: 429, type: "rate_limit_error", errorCode: "slow_down" });
  expect(error.headers.get("retry-after")).toBe("7");
  await expect(create()).rejects.toBeInstanceOf(APIConnectionError);
  expect((await create()).content).toEqual([text("Back.")]);
  expect(simulator.requests.map(({ status }) => status)).toEqual([429, 0, 200]);
  expect(simulator.refusals).toEqual([]);
});

it.each(["end", "reset", "error"] as const)("breaks a response by %s, streamed or not", async (how) => {
  const script = [consult(), breakStream(how), say("Lost."), breakStream(how), say("Retried.")];
  const { stream, create, simulator } = setUp({ script });
  await expect(stream()).rejects.toThrow();
  await expect(create()).rejects.toThrow();
  expect((await stream()).content).toEqual([text("Retried.")]);
  expect(simulator.requests.map(({ fault, delivered }) => [fault, delivered?.length])).toEqual([
    [how, 2],
    [how, 0],
    [undefined, 1],
  ]);
});

it.each([
  ["invalid-json", /"index":\n/],
  ["unopened-block", /"index":9999/],
  ["second-start", /event: message_start[\s\S]*event: message_start/],
] as const)("talks nonsense: %s", async (nonsense, pattern) => {
  const { raw } = setUp({ script: [breakStream("nonsense", { nonsense, afterEvents: 0 })] });
  expect(await (await raw()).text()).toMatch(pattern);
});

it("bills a broken response for what had been generated", async () => {
  const billed = async (afterEvents: number) => {
    const { raw, simulator } = setUp({ script: [say("a"), consult(), breakStream("end", { afterEvents })] });
    expect((await (await raw()).text()).match(/^event:/gm)).toHaveLength(afterEvents);
    return simulator.requests[0]?.usage?.iterations?.map(({ type }) => type);
  };
  expect(await billed(4)).toEqual(["message"]);
  expect(await billed(7)).toEqual(["message", "advisor_message"]);
  expect(await billed(9)).toEqual(["message", "advisor_message", "message"]);
});

it("injects the same faults for the same seed", async () => {
  const run = async (seed: number) => {
    const faults = { seed, brokenStreams: 0.3, overloaded: 0.2, advisorErrors: 0.3 };
    const { raw, simulator } = setUp({ script: () => [consult(), say("Ok.")], faults });
    for (let count = 0; count < 200; count++) await raw().catch(() => undefined);
    return simulator.requests;
  };
  const log = await run(1);
  expect(await run(1)).toEqual(log);
  expect(await run(2)).not.toEqual(log);
  expect(new Set(log.map(({ fault }) => fault)).size).toBe(6);
  expect(log.filter(({ status }) => status === 529).length / log.length).toBeCloseTo(0.2, 1);
  expect(JSON.stringify(log)).toContain("advisor_tool_result_error");
});

it("plays the same steps again after a break by chance", async () => {
  const { raw, simulator } = setUp({ script: [say("Wanted."), stop()], faults: { brokenStreams: 1 } });
  await raw();
  await raw();
  expect(simulator.requests.map(({ response }) => response?.content)).toEqual([
    [text("Wanted.")],
    [text("Wanted.")],
  ]);
});
