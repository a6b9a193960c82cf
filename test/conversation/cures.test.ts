import { checkHistory } from "advisor-machine";
import { block, callTool, consult, fail, pause, say, stop, think } from "advisor-machine/testing";
import { expect, test } from "vitest";
import { blocksIn, outline, start } from "../support/harness.ts";
import { overWire, refusal, reply } from "../support/wire.ts";

const reasonsOf = (events) => events.filter(({ type }) => type === "repair").map(({ reason }) => reason);
const HISTORY = [think("Hm"), say("Asking."), consult(), say("Done."), stop()];

test("stored advice could not be processed: the old pairs are hidden, once and for good", async () => {
  const { conversation, events, refused } = start([
    ...HISTORY,
    fail(400, { message: "Advisor tool result content could not be processed." }),
  ]);
  for (let turn = 0; turn < 3; turn++) await conversation.send("Go");
  expect(outline(conversation.messages)).not.toContain("advisor");
  expect(reasonsOf(events)).toEqual(["invalid_advice"]);
  expect(refused()).toEqual([]);
});

test.each([
  "messages.1.content.0: Invalid `signature` in `thinking` block",
  "messages.1.content.0: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.",
])("thinking is hidden after: %s", async (message) => {
  const { conversation } = start([...HISTORY, fail(400, { message })]);
  await conversation.send("Go");
  await conversation.send("Go");
  expect(outline(conversation.messages)).not.toContain("thinking");
});

test("thinking is hidden if drop_block does not help", async () => {
  const unbound = () => fail(400, { message: "The block is bound to a different conversation." });
  const { conversation, events } = start([...HISTORY, unbound(), unbound()]);
  await conversation.send("Go");
  await conversation.send("Go");
  expect(reasonsOf(events)).toEqual(["checks_thinking", "invalid_thinking"]);
});

test("a pair that the API calls orphaned is hidden, and the rest kept", async () => {
  const { conversation, simulator } = start([consult(), consult(), say("Done.")]);
  const [first] = (await conversation.send("Go")).consults;
  simulator.enqueue(
    fail(400, {
      message: `messages.1.content.1: unexpected \`tool_use_id\` found in \`advisor_tool_result\` blocks: ${first.id}. Each \`advisor_tool_result\` block must have a corresponding \`server_tool_use\` block before it.`,
    }),
  );
  await conversation.send("Go");
  expect(outline(conversation.messages)).toBe(
    "U[text] A[server_tool_use, advisor_tool_result, text] U[text] A[text]",
  );
});

test.each([true, false])(
  "whitespace-only blocks are hidden only if refused (accepted: %s)",
  async (acceptsBlankText) => {
    const { conversation, refused } = start(() => [say(" "), say("Hi.")], {}, { acceptsBlankText });
    for (let turn = 0; turn < 3; turn++) await conversation.send("Go");
    expect(blocksIn(conversation.messages).filter(({ text }) => text === " ")).toHaveLength(
      acceptsBlankText ? 3 : 0,
    );
    expect(refused()).toEqual(acceptsBlankText ? [] : ["R13"]);
  },
);

test("half a surrogate pair that the model wrote is mended once the API refuses it", async () => {
  const { conversation, refused } = start([callTool("read", { path: "\ud83d" })]);
  expect((await conversation.send("Go")).status).toBe("completed");
  expect(refused()).toEqual(["R17"]);
});

test("a pause that the endpoint takes for a prefill goes on with a user message", async () => {
  const { conversation, events } = start([
    say("One."),
    pause(),
    fail(400, { message: "This model does not support assistant message prefill." }),
  ]);
  await conversation.send("Go");
  expect(outline(conversation.messages)).toBe("U[text] A[text] U[text] A[text]");
  expect(reasonsOf(events)).toEqual([]);
});

test("a pending call whose tool is gone is hidden", async () => {
  const messages = [
    { role: "user", content: "Search" },
    {
      role: "assistant",
      content: [
        { type: "text", text: "Searching." },
        { type: "server_tool_use", id: "srvtoolu_a", name: "web_search", input: {} },
      ],
    },
  ];
  const { conversation } = start([], { messages });
  expect((await conversation.resume()).status).toBe("completed");
  expect(outline(conversation.messages)).toBe("U[text] A[text] U[text] A[text]");
});

test("a container goes back until it is gone", async () => {
  const skills = [{ type: "anthropic", skill_id: "pdf" }];
  const hi = [{ type: "text", text: "Hi" }];
  const { conversation, bodies } = overWire([
    reply(hi, "end_turn", { container: { id: "container_1" } }),
    reply(hi),
    refusal("Container container_1 has expired."),
  ]);
  await conversation.send("1");
  await conversation.send("2");
  conversation.update({ params: { container: { skills } } });
  await conversation.send("3");
  expect(bodies.map(({ container }) => container)).toEqual([
    undefined,
    "container_1",
    { id: "container_1", skills },
    { skills },
  ]);
});

test("an endpoint without automatic caching goes on without it", async () => {
  const { conversation, bodies } = overWire([refusal("cache_control: Extra inputs are not permitted")]);
  await conversation.send("Go");
  expect(bodies.map((body) => "cache_control" in body)).toEqual([true, false]);
});

test.each([
  "cache_control: Extra inputs are not permitted",
  "thinking.block_binding: Extra inputs are not permitted",
  "The container has expired.",
  "This model does not support assistant message prefill.",
  "thread: Extra inputs are not permitted",
  "Something about an advisor.",
  "messages.7: not there",
  "Could not process image",
])("with nothing to cure, this is an error that hides no input: %s", async (message) => {
  const { conversation, bodies } = overWire([refusal(message)], { cache: false });
  await expect(conversation.send("Go")).rejects.toMatchObject({ code: "invalid_request", message });
  expect([bodies.length, conversation.messages.length]).toEqual([1, 1]);
});

test("a gateway that reuses a call's id does not end the conversation", async () => {
  const call = [block({ type: "tool_use", id: "toolu_1", name: "read", input: {} }), stop("tool_use")];
  const { conversation, eventsOf } = start([...call, ...call, ...call]);
  expect((await conversation.send("Go")).status).toBe("completed");
  expect(eventsOf("toolFinished")).toHaveLength(3);
  expect(checkHistory(conversation.messages)).toEqual([]);
});

test("a refusal that comes back after its cure is an error", async () => {
  const blank = () => refusal("messages: text content blocks must contain non-whitespace text");
  const { conversation, bodies } = overWire([blank(), blank()]);
  await expect(conversation.send("Go")).rejects.toMatchObject({ code: "invalid_request" });
  expect(bodies).toHaveLength(2);
});
