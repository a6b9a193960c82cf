/** When a request is sent, and by which connection. */
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import Anthropic from "@anthropic-ai/sdk";
import { createConversation } from "advisor-machine";
import { callTool, createSimulator, say, stop } from "advisor-machine/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { clientOf, start } from "../support/harness.ts";

test("a loop of instant tools keeps to one connection", async () => {
  const { simulator } = start(Array.from({ length: 5 }, () => [callTool("read"), stop("tool_use")]).flat());
  const server = await simulator.listen();
  const connected = vi.fn();
  subscribe("undici:client:connected", connected);
  onTestFinished(() => unsubscribe("undici:client:connected", connected) && server.close());
  await start([], { client: new Anthropic({ apiKey: "test", baseURL: server.url }) }).conversation.send("Go");
  expect(simulator.requests).toHaveLength(6);
  expect(connected).toHaveBeenCalledOnce();
});

test("a crowd sends in order, and lets the event loop turn in between", async () => {
  const simulator = createSimulator({ script: () => [say("Done.")] });
  let sent = 0;
  const fetch = (url, init) => {
    sent += 1;
    return simulator.fetch(url, init);
  };
  const options = { client: new Anthropic({ apiKey: "test", fetch }), model: "claude-sonnet-5-5" };
  const questions = Array.from({ length: 100 }, (_, index) => `Question ${index}`);
  const turns = questions.map((question) => createConversation(options).send(question));
  await new Promise(setImmediate);
  expect(sent).toBeGreaterThan(0);
  expect(sent).toBeLessThan(50);
  await Promise.all(turns);
  expect(simulator.requests.map(({ messages }) => messages[0].content)).toEqual(questions);
});

test("a process that stalls before it sends books no silence of the API", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { conversation, eventsOf } = start([say("Done.")]);
  const turn = conversation.send("Go");
  vi.setSystemTime(Date.now() + 600_000);
  expect((await turn).usage.estimatedUsd).toBe(0);
  expect(eventsOf("retry")).toEqual([]);
});

test.each([
  ["missing", undefined],
  ["a fake that never fires", () => {}],
])("a turn runs although setImmediate was %s at the import", async (_, stub) => {
  const { simulator } = start([callTool("read"), stop("tool_use"), say("Done.")]);
  vi.stubGlobal("setImmediate", stub);
  vi.resetModules();
  const library = await import("advisor-machine").finally(() => vi.unstubAllGlobals());
  const tools = [{ name: "read", input_schema: { type: "object" }, run: () => "" }];
  const conversation = library.createConversation({
    client: clientOf(simulator),
    model: "claude-sonnet-5-5",
    tools,
  });
  expect((await conversation.send("Go")).text).toBe("Done.");
});
