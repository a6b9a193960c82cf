/** The client's OpenTelemetry spans are as full as in a call of the caller's own, and change no turn. */
import Anthropic from "@anthropic-ai/sdk";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { breakStream, callTool, consult, createSimulator, say } from "advisor-machine/testing";
import { expect, onTestFinished, test } from "vitest";
import { CHECKING, clientOf, outline, start } from "../support/harness.ts";
import { recordSpans } from "../support/spans.ts";

function traced(script, options = {}, simulatorOptions = {}) {
  const { spans, tracerProvider } = recordSpans();
  const simulator = createSimulator({ script, ...simulatorOptions });
  const client = clientOf(simulator).withOptions({ openTelemetry: { tracerProvider }, logLevel: "off" });
  return { ...start([], { client, ...options }), simulator, client, spans };
}

test("a span holds all that it holds when the same request is streamed by hand", async () => {
  const { conversation, simulator, client, spans } = traced(() => [consult(), say("Done.")]);
  await conversation.send("Go");
  const [{ body, usage, betas }] = simulator.requests;
  for await (const _ of await client.beta.messages.create({ ...body, betas }));
  const [ours, theirs] = spans;
  expect(Object.keys(ours.attributes)).toEqual(Object.keys(theirs.attributes));
  expect(ours).toMatchObject({ status: SpanStatusCode.OK, isOpen: false });
  expect(ours.attributes).toMatchObject({
    "gen_ai.request.model": CHECKING.model,
    "gen_ai.usage.output_tokens": usage.output_tokens,
    "anthropic.message.stop_reason": "end_turn",
  });
});

test("a provider that is registered after the client was made gets a span for each request", async () => {
  const { conversation } = start([callTool("read"), say("Done.")]);
  const { spans, tracerProvider } = recordSpans();
  trace.setGlobalTracerProvider(tracerProvider);
  onTestFinished(() => trace.disable());
  await conversation.send("Go");
  const stops = spans.map(({ attributes }) => attributes["anthropic.message.stop_reason"]);
  expect(stops).toEqual(["tool_use", "end_turn"]);
});

test("a span lasts until its stream ends, and an abort ends it", async () => {
  const { conversation, spans } = traced([say("word ".repeat(500))], {}, { eventDelayMs: 2 });
  for await (const { type } of conversation.stream("Go")) {
    if (type !== "text") continue;
    expect(spans).toMatchObject([{ isOpen: true }]);
    break;
  }
  expect(spans).toMatchObject([{ status: undefined, isOpen: false }]);
});

// The SDK aborts a request whose stream it cannot read, which must not cost us what came before.
const BREAKS = ["end", "reset", "error", "nonsense"].flatMap((how) =>
  [1, 100, 1e6].map((bytes) => [how, bytes]),
);

test.each(BREAKS)(
  "a break by %s, in chunks of %i, fails its span and changes no turn",
  async (how, chunkBytes) => {
    const script = [consult(), say("Half"), breakStream(how, { nonsense: "invalid-json" }), say("Done.")];
    const [plain, watched] = [start, traced].map((begin) => begin(script, {}, { chunkBytes }));
    for (const { conversation } of [plain, watched]) await conversation.send("Go");
    expect(outline(watched.conversation.messages)).toContain("advisor_tool_result");
    expect(watched.conversation.messages).toEqual(plain.conversation.messages);
    expect(watched.conversation.usage).toEqual(plain.conversation.usage);
    expect(watched.spans.filter(({ isOpen }) => isOpen)).toEqual([]);
    expect(watched.spans.map(({ status }) => status)).toContain(SpanStatusCode.ERROR);
  },
);

test("only idleTimeoutMs bounds a silence, not the limit of the SDK's stream", async () => {
  const { tracerProvider } = recordSpans();
  const { fetch } = createSimulator({ script: [say("Done.")], eventDelayMs: 20 });
  const client = new Anthropic({
    apiKey: "test",
    fetch,
    streamIdleTimeout: 1,
    openTelemetry: { tracerProvider },
  });
  const { conversation, eventsOf } = start([], { client });
  expect((await conversation.send("Go")).text).toBe("Done.");
  expect(eventsOf("retry")).toEqual([]);
});

test("the span of a failed turn has ended when the turn rejects", async () => {
  const { conversation, spans } = traced([say("Half"), breakStream("error")], { retry: { maxAttempts: 1 } });
  await expect(conversation.send("Go")).rejects.toMatchObject({ code: "retries_exhausted" });
  expect(spans).toMatchObject([{ status: SpanStatusCode.ERROR, isOpen: false }]);
});
