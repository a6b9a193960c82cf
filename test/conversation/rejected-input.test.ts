import { callTool, fail, say } from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { blocksIn, outline, start, tool } from "../support/harness.ts";
import { overWire, refusal, reply } from "../support/wire.ts";

const HUGE = "x ".repeat(20_000);
const SMALL = { contextLimit: 5000 };
const IMAGE = { type: "image", source: { type: "url", url: "https://example.com/a.png" } };

test("one oversized message is left out, and the conversation goes on", async () => {
  const { conversation, eventsOf } = start([], {}, SMALL);
  await conversation.send("Hello");
  await expect(conversation.send(HUGE)).rejects.toMatchObject({
    code: "input_rejected",
    message: expect.stringContaining("too long"),
  });
  expect(eventsOf("repair")).toMatchObject([{ reason: "rejected_input" }]);
  await expect(conversation.resume()).rejects.toMatchObject({ code: "nothing_to_resume" });
  expect((await conversation.send("Smaller")).status).toBe("completed");
  expect(conversation.transcript.some(({ message }) => message?.content === HUGE)).toBe(true);
});

test.each([false, true])(
  "one oversized tool result becomes an error, its neighbour stays, and the turn goes on (thread: %s)",
  async (thread) => {
    const { conversation } = start(
      [callTool("dump"), callTool("read")],
      { tools: [tool("dump", () => HUGE), tool("read")], thread },
      SMALL,
    );
    expect((await conversation.send("Go")).status).toBe("completed");
    expect(conversation.messages[2].content).toMatchObject([
      { is_error: true, content: expect.stringContaining("too large") },
      { content: "read ran" },
    ]);
  },
);

test("an oversized message that an outage kept from being judged does not poison the next", async () => {
  const { conversation } = overWire([refusal("No key", 401), refusal("Too big", 413)]);
  await conversation.send(HUGE).catch(() => {});
  expect((await conversation.send("Smaller")).status).toBe("completed");
  expect(outline(conversation.messages)).toBe("U[text] A[text]");
});

test("a refusal that points at new input hides that input, counting merged messages", async () => {
  const { conversation } = overWire([
    reply([{ type: "text", text: "Hi" }]),
    refusal("No key", 401),
    refusal("messages.2.content.2.image.source: bad"),
  ]);
  await conversation.send("Hello");
  await conversation.send("Kept").catch(() => {});
  await expect(conversation.send([{ type: "text", text: "See" }, IMAGE])).rejects.toMatchObject({
    code: "input_rejected",
  });
  expect(conversation.messages.at(-1).content).toBe("Kept");
});

test("a refusal that points at accepted history hides nothing", async () => {
  const { conversation } = overWire([reply([{ type: "text", text: "Hi" }]), refusal("messages.0: bad")]);
  await conversation.send("Hello");
  await expect(conversation.send("More")).rejects.toMatchObject({ code: "invalid_request" });
  expect(conversation.messages).toHaveLength(3);
});

test.each([
  [false, [fail(400, { message: "Too wide", errorCode: "image_dimensions_too_large" })]],
  [true, [fail(400, { message: "messages.0.content.0: bad" }), fail(400, { message: "messages.2: bad" })]],
])(
  "a tool's image that the API cannot take becomes an error result (thread: %s)",
  async (thread, refusals) => {
    const { conversation } = start([callTool("look"), ...refusals], {
      tools: [tool("look", () => [IMAGE])],
      thread,
    });
    expect((await conversation.send("Go")).status).toBe("completed");
    expect(conversation.messages[2].content).toMatchObject([{ is_error: true }]);
  },
);

test("a refusal that outlives the replacement is an error", async () => {
  const refusals = [1, 2].map(() => fail(400, { message: "messages.2.content.0: bad" }));
  await expect(start([callTool("read"), ...refusals]).conversation.send("Go")).rejects.toMatchObject({
    code: "invalid_request",
  });
});

describe("a conversation that outgrows its context", () => {
  const compaction = {
    betas: ["compact-2026-01-12"],
    context_management: {
      edits: [{ type: "compact_20260112", trigger: { type: "input_tokens", value: 3000 } }],
    },
  };
  const overflow = { code: "context_overflow", message: expect.stringMatching(/update.*fork/) };

  test("in a tool loop says so, keeps every result, and goes on through compaction", async () => {
    let isFull = false;
    const { conversation } = start(
      () => (isFull ? [say("Done.")] : [callTool("read")]),
      { tools: [tool("read", () => "word ".repeat(200))] },
      SMALL,
    );
    await expect(conversation.send("Go")).rejects.toMatchObject(overflow);
    expect(blocksIn(conversation.messages).some(({ is_error }) => is_error)).toBe(false);
    isFull = true;
    conversation.update({ params: compaction });
    expect((await conversation.resume()).status).toBe("completed");
    expect(outline(conversation.messages)).toContain("compaction");
  });

  test("between turns says so, stays intact, and goes on through a fork", async () => {
    const { conversation } = start(() => [say("word ".repeat(400))], {}, SMALL);
    let before: unknown;
    const fill = async () => {
      for (;;) {
        before = conversation.messages;
        await conversation.send("More");
      }
    };
    await expect(fill()).rejects.toMatchObject(overflow);
    expect(conversation.messages).toEqual(before);
    expect((await conversation.fork({ turns: 2 }).send("More")).status).toBe("completed");
  });
});

test("an oversized tool result at the end of imported messages is replaced too", async () => {
  const messages = [
    { role: "user", content: "Go" },
    { role: "assistant", content: [{ type: "tool_use", id: "toolu_a", name: "read", input: {} }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_a", content: HUGE }] },
  ];
  expect((await start([], { messages }, SMALL).conversation.resume()).status).toBe("completed");
});

test("an oversized system prompt is not blamed on the message", async () => {
  await expect(start([], { system: HUGE }, SMALL).conversation.send("Hi")).rejects.toMatchObject({
    code: "context_overflow",
  });
});

test("an image that cannot be downloaded does not poison the next turn", async () => {
  const { conversation } = overWire([
    refusal("Unable to download the file. Please verify the URL and try again."),
  ]);
  await expect(conversation.send([IMAGE])).rejects.toMatchObject({ code: "input_rejected" });
  expect(conversation.messages).toEqual([]);
});
