import { callTool, consult, fail, pause, say, stop, think } from "advisor-machine/testing";
import { expect, test, vi } from "vitest";
import { manualTool, outline, start, tool } from "../support/harness.ts";

test("an abort at any event leaves the next request valid, by send and by resume", async () => {
  const script = () => [
    think("Hm"),
    say("One."),
    consult("A"),
    consult("B", { pending: true }),
    callTool("read"),
    stop("tool_use"),
    fail(529),
    say("Two."),
    pause(),
    say("Three."),
  ];
  const whole = start(script());
  await whole.conversation.send("Go");
  for (const goOn of [(conversation) => conversation.send("Next"), (conversation) => conversation.resume()]) {
    for (let at = 1; at < whole.events.length - 1; at++) {
      const { conversation, events, refused } = start(script());
      const controller = new AbortController();
      conversation.on("*", () => events.length === at && controller.abort());
      expect((await conversation.send("Go", { signal: controller.signal })).status).toBe("aborted");
      expect((await goOn(conversation)).status).toBe("completed");
      expect(refused()).toEqual([]);
    }
  }
});

test("an abort keeps the blocks up to the last advice", async () => {
  const { conversation } = start([say("One."), consult("A"), say("Two.")]);
  const controller = new AbortController();
  conversation.on("text", ({ text }) => text === "Two." && controller.abort());
  expect(await conversation.send("Go", { signal: controller.signal })).toMatchObject({
    status: "aborted",
    text: "One.",
  });
  expect(outline(conversation.messages)).toBe("U[text] A[text, server_tool_use, advisor_tool_result]");
});

test("a tool aborted: it is signalled, and every call gets one answer, an error if it did not finish", async () => {
  const controller = new AbortController();
  let signal: AbortSignal;
  let finishLate: (output: string) => void;
  let finishTooLate: (output: string) => void;
  const tools = [
    tool("late", () => new Promise((resolve) => (finishLate = resolve))),
    tool("stuck", (_, context) => {
      signal = context.signal;
      setTimeout(() => controller.abort());
      return new Promise((resolve) => (finishTooLate = resolve));
    }),
  ];
  const { conversation, refused } = start([callTool("late"), callTool("stuck")], { tools });
  expect((await conversation.send("Go", { signal: controller.signal })).status).toBe("aborted");
  expect(signal.aborted).toBe(true);
  finishLate("made it");
  await vi.waitFor(() => expect(conversation.toolCalls).toHaveLength(1));
  await conversation.send("Next");
  finishTooLate("nobody asks");
  await conversation.send("Last");
  expect(conversation.messages[2].content).toMatchObject([
    { content: "made it" },
    { is_error: true, content: expect.stringContaining("interrupted") },
  ]);
  expect(refused()).toEqual([]);
});

test.each([
  [[], 1],
  [["read"], 2],
])(
  "with repeatableTools %j, resume makes it %i runs of an interrupted tool",
  async (repeatableTools, runs) => {
    const controller = new AbortController();
    const run = vi.fn(() => (controller.signal.aborted ? "again" : new Promise(() => controller.abort())));
    const { conversation } = start([callTool("read")], { tools: [tool("read", run)], repeatableTools });
    await conversation.send("Go", { signal: controller.signal });
    expect((await conversation.resume()).status).toBe("completed");
    expect(run).toHaveBeenCalledTimes(runs);
  },
);

test("a send that is aborted before its time touches nothing", async () => {
  const { conversation, simulator } = start([consult("A", { delayMs: 5 }), say("One.")]);
  const controller = new AbortController();
  const first = conversation.send("1");
  const second = conversation.send("2", { signal: controller.signal });
  controller.abort();
  expect((await second).status).toBe("aborted");
  expect((await first).status).toBe("completed");
  expect((await conversation.send("3", { signal: controller.signal })).status).toBe("aborted");
  expect(simulator.requests).toHaveLength(1);
  expect(conversation.messages).toHaveLength(2);
});

test("a queued send that shares the aborted signal is not started", async () => {
  const { conversation } = start([say("One.")]);
  const controller = new AbortController();
  conversation.on("text", () => controller.abort());
  await Promise.all(["1", "2"].map((input) => conversation.send(input, { signal: controller.signal })));
  expect(outline(conversation.messages)).toBe("U[text]");
});

test("results that are submitted under an aborted signal are kept, and cost nothing yet", async () => {
  const { conversation, simulator } = start([callTool("deploy")], { tools: [manualTool("deploy")] });
  const [{ id }] = (await conversation.send("Go")).toolCalls;
  const result = await conversation.submitToolResults([{ tool_use_id: id, content: "Deployed." }], {
    signal: AbortSignal.abort(),
  });
  expect([
    result.status,
    conversation.toolCalls,
    conversation.isUnfinished,
    simulator.requests.length,
  ]).toEqual(["aborted", [], true, 1]);
  await conversation.resume();
  expect(conversation.isUnfinished).toBe(false);
});

test("calls that a waiting send will close are not handed to the caller", async () => {
  const { conversation } = start([callTool("deploy")], { tools: [manualTool("deploy")] });
  const [first, second] = await Promise.all([conversation.send("Go"), conversation.send("Stop")]);
  expect([first.status, first.toolCalls, second.status]).toEqual(["aborted", [], "completed"]);
});

test("the error with which a repeatable tool answers an abort does not beat its second run", async () => {
  const controller = new AbortController();
  const read = tool("read", async (_, { signal }) => {
    controller.abort();
    signal.throwIfAborted();
    return "contents";
  });
  const { conversation } = start([callTool("read")], { tools: [read], repeatableTools: ["read"] });
  await conversation.send("Go", { signal: controller.signal });
  await conversation.resume();
  expect(conversation.messages[2].content).toMatchObject([{ content: "contents" }]);
});

test("a request that is aborted before it leaves is neither sent nor booked", async () => {
  const { conversation, simulator } = start([say("Hi.")]);
  const controller = new AbortController();
  const turn = conversation.send("Go", { signal: controller.signal });
  controller.abort();
  expect(await turn).toMatchObject({ status: "aborted", usage: { costUsd: 0 } });
  expect((await conversation.resume()).text).toBe("Hi.");
  expect(simulator.requests).toHaveLength(1);
});

test("a send that is aborted just as its time comes is skipped, and the next one runs", async () => {
  const { conversation, simulator } = start([]);
  const [first, second] = [new AbortController(), new AbortController()];
  const turns = [first, second, {}].map(({ signal }, index) => conversation.send(`${index}`, { signal }));
  first.abort();
  second.abort();
  expect((await Promise.all(turns)).map(({ status }) => status)).toEqual(["aborted", "aborted", "completed"]);
  expect(simulator.requests.map(({ messages }) => messages.map(({ content }) => content))).toEqual([
    ["0", "2"],
  ]);
});
