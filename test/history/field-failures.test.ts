/** Histories that are reported to be refused for ever, each given to a conversation that must go on. */
import { checkHistory } from "advisor-machine";
import { breakStream, callTool, consult, pause, say, stop, think } from "advisor-machine/testing";
import { expect, it } from "vitest";
import { blocksIn, LENIENT, outline, start, tool } from "../support/harness.ts";
import { A, advice, answer, call, text, U, use } from "./builders.ts";

/** The rules that the history broke, and what was sent in its place. */
async function goOnFrom(...messages) {
  const { conversation, simulator, refused } = start([say("Done.")], { messages });
  expect((await conversation.send("Next.")).status).toBe("completed");
  expect(refused()).toEqual([]);
  return {
    rules: checkHistory(messages).map(({ rule }) => rule),
    sent: simulator.requests[0].messages.slice(0, -1),
  };
}

it("trimming cut a pair: the orphan goes, the rest stays, and the repair is reported", async () => {
  const messages = [U("Summary."), A(advice(), "Closing it.")];
  expect(await goOnFrom(...messages)).toEqual({ rules: ["R9"], sent: [U("Summary."), A("Closing it.")] });

  const { conversation, eventsOf } = start([], { messages });
  await conversation.send("Next.");
  expect(eventsOf("repair")).toMatchObject([
    { reason: "imported", changes: [{ rule: "R9", message: 1, block: 0 }] },
  ]);
});

it("a message landed during a consult: the call joins its result", async () => {
  expect(await goOnFrom(U("Go."), A(call()), U("Queued."), A(advice(), "Yes."))).toEqual({
    rules: ["R8", "R9"],
    sent: [U("Go."), U("Queued."), A(call(), advice(), "Yes.")],
  });
});

it("a message sent during a consult waits for the turn to end", async () => {
  const { conversation, refused } = start([
    consult("Advice.", { pending: true }),
    say("One."),
    stop(),
    say("Two."),
  ]);
  await Promise.all([conversation.send("Go."), conversation.send("Queued.")]);
  expect(outline(conversation.messages)).toBe(
    "U[text] A[server_tool_use] A[advisor_tool_result, text] U[text] A[text]",
  );
  expect(refused()).toEqual([]);
});

it("a pause was saved as finished: the call goes", async () => {
  expect(await goOnFrom(U("Go."), A("Asking.", call()), U("More."))).toEqual({
    rules: ["R8"],
    sent: [U("Go."), A("Asking."), U("More.")],
  });
});

it("a history that ends in a pause can be resumed", async () => {
  const { conversation } = start([say("Done.")], { messages: [U("Go."), A("Asking.", call())] });
  await conversation.resume();
  expect(outline(conversation.messages)).toBe(
    "U[text] A[text, server_tool_use] A[advisor_tool_result, text]",
  );
});

it("a reminder was added while a call was pending: the answer and the reminder stay", async () => {
  expect(await goOnFrom(U("Go."), A(call(), use()), U(answer(), "Reminder."))).toEqual({
    rules: ["R8"],
    sent: [U("Go."), A(use()), U(answer(), "Reminder.")],
  });
});

it("a deferred result was moved back beside its call: the client call goes last", async () => {
  expect(await goOnFrom(U("Go."), A(use(), call(), advice()), U(answer()))).toEqual({
    rules: ["R38"],
    sent: [U("Go."), A(call(), advice(), use()), U(answer())],
  });
});

it("a server call was answered as a client call: the answer goes", async () => {
  const wrong = { ...answer(), tool_use_id: call().id };
  expect(await goOnFrom(U("Go."), A(call(), advice()), U(wrong, "More."))).toEqual({
    rules: ["R11"],
    sent: [U("Go."), A(call(), advice()), U("More.")],
  });
});

it("a tool was aborted: its call gets an error result", async () => {
  const error = { ...answer("u", expect.stringContaining("interrupted")), is_error: true };
  expect(await goOnFrom(U("Go."), A(use()), U("Stop."))).toEqual({
    rules: ["R10"],
    sent: [U("Go."), A(use()), U(error, "Stop.")],
  });
});

it("a paused part was stored twice: it is sent once", async () => {
  expect(await goOnFrom(U("Go."), A(call(), call(), advice()))).toEqual({
    rules: ["R14"],
    sent: [U("Go."), A(call(), advice())],
  });
});

it("thinking whose prefix changed keeps its order, and is sent with drop_block", async () => {
  const first = start([think("One."), consult(), think("Two."), say("Done.")]);
  await first.conversation.send("Go.");
  const { messages } = first.conversation;

  const { conversation, simulator, refused } = start([], { messages, system: "Another prompt." });
  await conversation.send("Next.");
  expect(simulator.requests[0].messages.slice(0, 2)).toEqual(messages);
  expect(simulator.requests[0].body.thinking.block_binding).toEqual({
    prefix_mismatch_behavior: "drop_block",
  });
  expect(refused()).toEqual([]);
});

it("thinking without a signature goes", async () => {
  expect(
    await goOnFrom(U("Go."), A({ type: "thinking", thinking: "First I", signature: "" }, "Yes.")),
  ).toEqual({
    rules: ["R34"],
    sent: [U("Go."), A("Yes.")],
  });
});

it("half-streamed thinking is never stored, and signed empty thinking is", async () => {
  const { conversation } = start([
    think("Cut off."),
    breakStream("end", { afterEvents: 3 }),
    think(""),
    say("Yes."),
  ]);
  await conversation.send("Go.");
  expect(conversation.messages[1].content).toMatchObject([
    { thinking: "", signature: expect.stringMatching(/./) },
    text("Yes."),
  ]);
  expect(checkHistory(conversation.messages)).toEqual([]);
});

it("an empty reply and an empty block go, and nothing is padded", async () => {
  expect(await goOnFrom(U("Go."), A("", use()), U(answer()), A(), U("More."))).toEqual({
    rules: ["R13", "R12"],
    sent: [U("Go."), A(use()), U(answer()), U("More.")],
  });
});

it("stream bookkeeping is taken out of a block", async () => {
  expect(await goOnFrom(U("Go."), A({ ...use(), index: 1, partial_json: "{}" }), U(answer()))).toEqual({
    rules: ["R18"],
    sent: [U("Go."), A(use()), U(answer())],
  });
});

it("half a surrogate pair is replaced, in an earlier history and in new tool output", async () => {
  expect(await goOnFrom(U("Go."), A(use()), U(answer("u", "Passed \ud83d")))).toEqual({
    rules: ["R17"],
    sent: [U("Go."), A(use()), U(answer("u", "Passed \ufffd"))],
  });

  const { conversation, refused } = start([callTool("read")], {
    tools: [tool("read", () => "Passed \ud83d")],
  });
  await conversation.send("Go.");
  expect(conversation.messages[2].content[0].content).toBe("Passed \ufffd");
  expect(refused()).toEqual([]);
});

it("stored advice that cannot be processed is hidden after one refusal, for good", async () => {
  const stale = { ...advice(), content: { type: "advisor_redacted_result", encrypted_content: "stale" } };
  const { conversation, refused } = start([say("One."), pause(), say("Two.")], {
    model: LENIENT.model,
    messages: [U("Go."), A(call(), stale, "Planned.")],
  });
  await conversation.send("Next.");
  await conversation.send("And next.");
  expect(refused()).toEqual(["R34"]);
  expect(blocksIn(conversation.messages).every(({ type }) => type === "text")).toBe(true);
});
