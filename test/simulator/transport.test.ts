import { getEventListeners } from "node:events";
import Anthropic from "@anthropic-ai/sdk";
import {
  breakStream,
  callTool,
  consult,
  fail,
  type SimulatorOptions,
  say,
  think,
} from "advisor-machine/testing";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { setUp, text, user } from "./harness.ts";

afterEach(() => void vi.useRealTimers());

it.each([1, 7, Number.POSITIVE_INFINITY])(
  "sends the same message in chunks of %d bytes",
  async (chunkBytes) => {
    const script = [think("é"), say("😀😀 ünï"), consult(), callTool("read_file", { path: "😀" })];
    const { stream, simulator } = setUp({ script, chunkBytes, deltaCharacters: 1 });
    expect(await stream()).toMatchObject(simulator.requests[0]?.response ?? { missing: true });
  },
);

it("pings while the advisor thinks", async () => {
  vi.useFakeTimers();
  const { raw } = setUp({ script: [consult("x", { delayMs: 70_000 })], pingIntervalMs: 30_000 });
  const started = Date.now();
  const events = (await raw()).text();
  await vi.runAllTimersAsync();
  expect((await events).match(/event: ping/g)).toHaveLength(2);
  expect(Date.now() - started).toBe(70_000);
});

it.each([
  ["a consult", [consult("x", { delayMs: 60_000 })], "abandoned"],
  ["silence", [say("Hi"), breakStream("silence")], "silence"],
])("leaves no timer or listener after an abort during %s", async (_, script, fault) => {
  vi.useFakeTimers();
  const { simulator, request } = setUp({ script });
  const { betas, ...body } = request({ stream: true });
  const controller = new AbortController();
  const { signal } = controller;
  const init = {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "anthropic-beta": String(betas) },
    signal,
  };
  const events = (await simulator.fetch("http://127.0.0.1/v1/messages?beta=true", init)).text();
  await vi.advanceTimersByTimeAsync(1000);
  controller.abort();
  await expect(events).rejects.toMatchObject({ name: "AbortError" });
  await expect(simulator.fetch("http://127.0.0.1/v1/messages", init)).rejects.toMatchObject({
    name: "AbortError",
  });
  expect([vi.getTimerCount(), getEventListeners(signal, "abort")]).toEqual([0, []]);
  expect(simulator.requests).toMatchObject([{ fault }]);
});

it.each([
  [
    "/model/us.anthropic.claude-sonnet-5-v1%3A0/invoke-with-response-stream",
    { anthropic_beta: ["b"] },
    ["b"],
  ],
  [
    "/v1/projects/p/locations/l/publishers/anthropic/models/claude-sonnet-5:streamRawPredict",
    { stream: true },
    [],
  ],
])("streams from %s", async (path, fields, betas) => {
  const { simulator } = setUp();
  const body = JSON.stringify({
    anthropic_version: "cloud",
    max_tokens: 9,
    messages: [user("Hi.")],
    ...fields,
  });
  const response = await simulator.fetch(`http://127.0.0.1${path}`, { method: "POST", body });
  expect(await response.text()).toContain("message_stop");
  expect(simulator.requests).toMatchObject([
    { betas, response: { model: expect.stringContaining("sonnet-5") } },
  ]);
});

it("keeps no log with recording off", async () => {
  const { create, simulator } = setUp({ record: false });
  await create();
  expect(simulator.requests).toEqual([]);
});

describe("the loopback server", () => {
  async function serve(options: SimulatorOptions) {
    const { simulator, request } = setUp(options);
    const server = await simulator.listen();
    onTestFinished(server.close);
    const { messages } = new Anthropic({ apiKey: "test", baseURL: server.url, maxRetries: 0 }).beta;
    return { simulator, server, messages, request };
  }

  it("streams, refuses and drops connections", async () => {
    const long = "word ".repeat(50_000);
    const { messages, request } = await serve({ script: [fail("connection"), say(long)] });
    await expect(messages.create(request())).rejects.toBeInstanceOf(Anthropic.APIConnectionError);
    await expect(messages.create(request({ messages: [] }))).rejects.toMatchObject({ status: 400 });
    expect((await messages.stream(request()).finalMessage()).content).toEqual([text(long)]);
  });

  it("delivers what came before a reset", async () => {
    const { messages, request } = await serve({
      script: [say("Part"), breakStream("reset")],
      eventDelayMs: 5,
    });
    let shown = "";
    const stream = messages.stream(request()).on("text", (delta) => (shown += delta));
    await expect(stream.finalMessage()).rejects.toThrow();
    expect(shown).toBe("Part");
  });

  it("reports a script that throws", async () => {
    const { messages, request } = await serve({ script: () => JSON.parse("oops") });
    await expect(messages.create(request())).rejects.toThrow("script threw");
  });

  it("closes with a response under way", async () => {
    const { messages, request, server, simulator } = await serve({
      script: [consult("x", { delayMs: 600_000 })],
    });
    const response = await messages.create({ ...request(), stream: true }).asResponse();
    await server.close();
    await expect(response.text()).rejects.toThrow();
    await vi.waitFor(() => expect(simulator.requests[0]?.fault).toBe("abandoned"));
  });
});
