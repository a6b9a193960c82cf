import { callTool, createSimulator, fail, pause, say, stop } from "advisor-machine/testing";
import { afterEach, expect, test, vi } from "vitest";
import { billOf, CHECKING, clientOf, outline, start } from "../support/harness.ts";
import { overWire, reply } from "../support/wire.ts";

const kindsOf = ({ requests }) => requests.map(({ body }) => body.thread?.type);
afterEach(() => vi.useRealTimers());

test("threads are off by default, and send only what is new when on", async () => {
  const script = [say("One."), pause(), callTool("read"), say("Done.")];
  const plain = start(script);
  const threaded = start(script, { thread: true });
  await plain.conversation.send("Go");
  await threaded.conversation.send("Go");
  expect(kindsOf(plain.simulator)).toEqual([undefined, undefined, undefined]);
  expect(threaded.simulator.requests.map(({ body }) => [outline(body.messages), "tools" in body])).toEqual([
    ["U[text]", true],
    ["", false],
    ["U[tool_result]", false],
  ]);
});

test("a lost thread costs one replay, and two in a row end the use of threads", async () => {
  const { conversation, simulator } = start([], { thread: true });
  for (const isLost of [false, true, false, true, true, false]) {
    if (isLost) simulator.dropThreads();
    expect((await conversation.send("Go")).status).toBe("completed");
  }
  expect(kindsOf(simulator)).toEqual([
    "create",
    "continue",
    "create",
    "continue",
    "continue",
    "create",
    "continue",
    undefined,
    undefined,
  ]);
});

test("an endpoint without threads is asked once", async () => {
  const { conversation, simulator } = start([], { thread: true }, { threads: "unsupported" });
  await conversation.send("1");
  await conversation.send("2");
  expect(kindsOf(simulator)).toEqual(["create", undefined, undefined]);
});

test.each([
  [
    "a change of parameters",
    [],
    (conversation) => conversation.update({ params: { output_config: { effort: "low" } } }),
  ],
  ["a change of tools", [], (conversation) => conversation.update({ tools: [] })],
  ["five idle minutes", [], () => vi.advanceTimersByTime(5 * 60_000)],
  [
    "a response that was not kept whole",
    [say("Cut"), callTool("read", { path: "a" }, { cut: true })],
    () => {},
  ],
  ["an empty reply", [stop()], () => {}],
])("a new thread starts after %s, without being told to", async (_, script, between) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { conversation, simulator } = start(script, { thread: true });
  await conversation.send("1");
  between(conversation);
  await conversation.send("2");
  expect(kindsOf(simulator)).toEqual(["create", "create"]);
});

test("a thread error on a request that continued none is an error", async () => {
  const { conversation } = start([fail(404, { errorCode: "thread_not_found" })], { thread: true });
  await expect(conversation.send("Go")).rejects.toMatchObject({ code: "not_found" });
});

/** As a gateway that drops the fields that it does not know. */
function ignoringThreads(script) {
  const simulator = createSimulator({ script });
  const fetch = (url, init) =>
    simulator.fetch(url, { ...init, body: JSON.stringify({ ...JSON.parse(init.body), thread: undefined }) });
  return { ...start([], { client: clientOf({ fetch }), thread: true, system: "Be brief." }), simulator };
}

test("an answer from an endpoint that ignored the thread is taken back, booked and asked again", async () => {
  const { conversation, simulator, eventsOf } = ignoringThreads([
    say("Hi."),
    stop(),
    say("Who?"),
    stop(),
    say("You."),
  ]);
  await conversation.send("Remember me.");
  expect((await conversation.send("Who am I?")).text).toBe("You.");
  expect(eventsOf("discard")).toMatchObject([{ text: "Who?" }]);
  expect(eventsOf("repair")).toMatchObject([{ reason: "refuses_threads" }]);
  expect(simulator.requests.map(({ body }) => body.messages.length)).toEqual([1, 1, 3]);
  expect(conversation.usage.costUsd).toBeCloseTo(billOf(simulator), 10);
});

test("an endpoint that ignores threads, and so refuses lone tool results, is soon sent none", async () => {
  const { conversation, simulator } = ignoringThreads(
    [1, 2, 3, 4].flatMap(() => [callTool("read"), stop("tool_use")]),
  );
  await conversation.send("Go");
  expect(simulator.requests.map(({ status }) => status)).toEqual([200, 400, 200, 400, 200, 200, 200]);
});

const searched = [
  { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} },
  { type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content: [] },
];
const answer = (input_tokens, ...blocks) =>
  reply([...blocks, { type: "text", text: "Yes." }], "end_turn", {
    usage: { input_tokens, output_tokens: 5 },
  });

test.each([
  ["was summed over a server's loop", () => [answer(2000, ...searched), answer(1100)]],
  ["is not reported", () => [answer(2000), answer(0)]],
])("a prompt that %s does not count as shrunk", async (_, responses) => {
  const { conversation, bodies } = overWire(responses(), { thread: true });
  await conversation.send("1");
  await conversation.send("2");
  expect(bodies.map(({ thread }) => thread.type)).toEqual(["create", "continue"]);
});

test("advice that was given without the history is counted, but not kept", async () => {
  const advised = [
    { type: "server_tool_use", id: "srvtoolu_1", name: "advisor", input: {} },
    {
      type: "advisor_tool_result",
      tool_use_id: "srvtoolu_1",
      content: { type: "advisor_result", text: "Guess." },
    },
  ];
  const options = { thread: true, advisor: { model: CHECKING.advisor } };
  const { conversation } = overWire([answer(2000), answer(100, ...advised)], options);
  await conversation.send("1");
  expect(await conversation.send("2")).toMatchObject({ text: "Fine.", consults: [{ text: "Guess." }] });
  expect(outline(conversation.messages)).toBe("U[text] A[text] U[text] A[text]");
});

test("rejected inputs do not count as lost threads", async () => {
  const { conversation, simulator } = start([], { thread: true });
  for (const input of ["1", [{ type: "hologram" }], "2", [{ type: "hologram" }], "3"])
    await conversation.send(input).catch(({ code }) => expect(code).toBe("input_rejected"));
  expect(simulator.refusals).toHaveLength(4);
  expect(kindsOf(simulator).at(-1)).toBe("create");
});
