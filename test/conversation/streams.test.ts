import { callTool, consult, fail, pause, say, stop, think } from "advisor-machine/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { outline, start } from "../support/harness.ts";
import { blockEvents, closing, opening, overWire, reply, sse } from "../support/wire.ts";

const TEXT = { type: "text", text: "" };

test("stream bookkeeping stays outside blocks, and unknown deltas and events are not lost", async () => {
  const delta = { type: "hum_delta", hum: "mm" };
  const { conversation } = overWire([
    sse(opening(), { type: "brand_new" }, blockEvents(0, { type: "hum", hum: "h" }, delta, delta), closing()),
  ]);
  await conversation.send("Go");
  expect(conversation.messages[1].content).toStrictEqual([{ type: "hum", hum: "hmmmm" }]);
  expect(conversation.transcript.find(({ type }) => type === "response").unknownDeltas).toHaveLength(2);
});

test("usage is the delta laid over the start", async () => {
  const { conversation } = overWire([
    sse(
      opening(),
      blockEvents(0, { type: "text", text: "Hi" }),
      closing("end_turn", { input_tokens: null, output_tokens: 77 }),
    ),
  ]);
  expect((await conversation.send("Go")).usage.byRole.executor).toMatchObject({
    inputTokens: 100,
    outputTokens: 77,
  });
});

test("a gateway that answers with the whole message is read too", async () => {
  const { conversation } = overWire([
    Response.json({
      ...opening().message,
      content: [{ type: "text", text: "Whole." }],
      stop_reason: "end_turn",
    }),
  ]);
  expect((await conversation.send("Go")).text).toBe("Whole.");
});

test.each([
  ["no start", [blockEvents(0, TEXT), closing()]],
  ["a gap in the indices", [opening(), blockEvents(1, TEXT), closing()]],
  ["a block with no type", [opening(), blockEvents(0, {}), closing()]],
  [
    "a result with no content",
    [opening(), blockEvents(0, { type: "advisor_tool_result", tool_use_id: "srvtoolu_a" }), closing()],
  ],
  ["a delta with no text", [opening(), blockEvents(0, TEXT, { type: "text_delta" }), closing()]],
  [
    "a delta of another kind of block",
    [opening(), blockEvents(0, TEXT, { type: "thinking_delta", thinking: "x" }), closing()],
  ],
  ["a stop inside a block", [opening(), blockEvents(0, TEXT)[0], closing()]],
  [
    "two calls of one id",
    [
      opening(),
      ...[0, 1].map((index) => blockEvents(index, { type: "tool_use", id: "a", name: "read", input: {} })),
      closing("tool_use"),
    ],
  ],
  ["no stop reason", [opening(), blockEvents(0, TEXT), { type: "message_stop" }]],
  [
    "absurd nesting",
    [
      opening(),
      blockEvents(0, { type: "deep", value: JSON.parse(`${"[".repeat(500)}${"]".repeat(500)}`) }),
      closing(),
    ],
  ],
])("a stream with %s is retried", async (_, events) => {
  const { conversation, bodies } = overWire([sse(...events)]);
  expect((await conversation.send("Go")).text).toBe("Fine.");
  expect(bodies).toHaveLength(2);
});

test("a result that answers no call stays out of the view", async () => {
  const { conversation } = overWire([
    reply([
      { type: "web_search_tool_result", tool_use_id: "srvtoolu_x", content: [] },
      { type: "text", text: "Hi" },
    ]),
  ]);
  await conversation.send("Go");
  expect(outline(conversation.messages)).toBe("U[text] A[text]");
});

test("a whole response whose body never closes still completes", async () => {
  const bytes = new Uint8Array(await reply([{ type: "text", text: "Hi" }]).arrayBuffer());
  const cancel = vi.fn();
  const { conversation } = overWire([
    new Response(new ReadableStream({ start: (stream) => stream.enqueue(bytes), cancel })),
  ]);
  expect((await conversation.send("Go")).text).toBe("Hi");
  expect(cancel).toHaveBeenCalled();
});

describe("stream()", () => {
  test("gives the turn's events in order, and turnEnded last", async () => {
    const { conversation, events } = start([
      think("Hm"),
      consult("A", { pending: true }),
      callTool("read"),
      say("Done."),
    ]);
    const streamed = [];
    for await (const event of conversation.stream("Go")) streamed.push(event);
    expect(streamed).toEqual(events);
    expect(streamed.map(({ type }) => type)).toEqual([
      "thinking",
      "consultStarted",
      "usage",
      "toolStarted",
      "toolFinished",
      "consultFinished",
      "text",
      "usage",
      "turnEnded",
    ]);
  });

  test("leaving the loop aborts the turn", async () => {
    const { conversation, eventsOf } = start([say("Start"), consult("A", { delayMs: 60_000 })]);
    for await (const event of conversation.stream("Go")) if (event.type === "consultStarted") break;
    expect(conversation.state.turn).toBe("idle");
    expect(eventsOf("turnEnded")).toMatchObject([{ result: { status: "aborted" } }]);
  });

  test("throws if the turn fails, after its events", async () => {
    const { conversation } = start([say("One"), pause(), fail(401)]);
    const types = [];
    const reading = (async () => {
      for await (const { type } of conversation.stream("Go")) types.push(type);
    })();
    await expect(reading).rejects.toMatchObject({ code: "authentication" });
    expect(types).toEqual(["text", "usage", "resume"]);
  });

  test("a queued stream sees only its own turn", async () => {
    const { conversation } = start([say("One"), stop(), say("Two")]);
    const first = conversation.send("1");
    let text = "";
    for await (const event of conversation.stream("2")) if (event.type === "text") text += event.text;
    expect([(await first).text, text]).toEqual(["One", "Two"]);
  });
});

describe("listeners", () => {
  afterEach(() => vi.restoreAllMocks());

  test("one that throws or rejects does no harm, and is reported", async () => {
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    const { conversation } = start([consult(), say("Hi."), stop(), say("Again.")]);
    conversation.on("consultFinished", () => {
      throw new Error("sync");
    });
    expect((await conversation.send("Go")).text).toBe("Hi.");
    expect(logged).toHaveBeenCalledOnce();

    const errors = [];
    conversation.on("listenerError", ({ error }) => errors.push(error));
    conversation.on("text", () => Promise.reject("async"));
    expect((await conversation.send("Go")).text).toBe("Again.");
    expect(errors).toEqual(["async"]);
  });

  test("one can leave", async () => {
    const { conversation } = start([]);
    const listener = vi.fn();
    conversation.on("text", listener)();
    await conversation.send("Go");
    expect(listener).not.toHaveBeenCalled();
  });
});
