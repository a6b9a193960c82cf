import { checkHistory } from "advisor-machine";
import { callTool, consult, pause, say, think } from "advisor-machine/testing";
import { expect, test } from "vitest";
import { outline, start } from "../support/harness.ts";

test("a pause is not the end of the turn: it resumes again and again, with or without a pending call", async () => {
  const { conversation, eventsOf, refused } = start([
    say("1"),
    pause(),
    consult("A", { pending: true }),
    say("2"),
    pause(),
    say("3"),
  ]);
  const states = [];
  conversation.on("resume", () => states.push(conversation.state.turn));
  expect(await conversation.send("Go")).toMatchObject({ status: "completed", text: "123" });
  expect(eventsOf("resume").map(({ count }) => count)).toEqual([1, 2, 3]);
  expect(states).toEqual(["resuming", "resuming", "resuming"]);
  expect(eventsOf("consultStarted")).toHaveLength(1);
  expect(refused()).toEqual([]);
});

test("at maxResumes the turn stops, and stays resumable", async () => {
  const { conversation, simulator } = start(
    [say("1"), pause(), say("2"), pause(), consult("A", { pending: true }), say("3")],
    { maxResumes: 2 },
  );
  expect(await conversation.send("Go")).toMatchObject({ status: "limit_reached", limit: "maxResumes" });
  expect(simulator.requests).toHaveLength(3);
  expect(await conversation.resume()).toMatchObject({ status: "completed", text: "123" });
});

test("a call that was never answered is hidden by the next send, and reported as a failed consult", async () => {
  const { conversation, eventsOf, refused } = start([think("Hm"), consult("A", { pending: true })], {
    maxResumes: 0,
  });
  await conversation.send("Go");
  await conversation.send("Never mind");
  expect(outline(conversation.messages)).toBe("U[text] U[text] A[text]");
  expect(eventsOf("consultFinished")).toMatchObject([{ consult: { errorCode: "interrupted" } }]);
  expect(eventsOf("repair")).toMatchObject([{ reason: "unanswered_call" }]);
  expect(refused()).toEqual([]);
});

test("a deferred result stays in the response that delivered it, and the server call is never run or answered", async () => {
  const { conversation, eventsOf, refused } = start([
    consult("A", { pending: true }),
    callTool("read"),
    say("Done."),
  ]);
  await conversation.send("Go");
  expect(outline(conversation.messages)).toBe(
    "U[text] A[server_tool_use, tool_use] U[tool_result] A[advisor_tool_result, text]",
  );
  expect(eventsOf("toolStarted")).toHaveLength(1);
  expect(refused()).toEqual([]);
});

test("maxSteps bounds a tool loop, after the tools have run", async () => {
  const { conversation, simulator } = start(() => [callTool("read")], { maxSteps: 3 });
  expect(await conversation.send("Go")).toMatchObject({ status: "limit_reached", limit: "maxSteps" });
  expect(simulator.requests).toHaveLength(3);
  expect(checkHistory(conversation.messages)).toEqual([]);
});

test("a paused response that ends in whitespace is followed by a user message, not trimmed", async () => {
  const { conversation } = start([say("So far "), pause(), say("good.")]);
  expect((await conversation.send("Go")).text).toBe("So far good.");
  expect(outline(conversation.messages)).toBe("U[text] A[text] U[text] A[text]");
});

test("resume on a finished turn gives its result again, and on a new conversation says that there is none", async () => {
  const { conversation, simulator } = start([say("Hi.")]);
  await expect(conversation.resume()).rejects.toMatchObject({ code: "nothing_to_resume" });
  const result = await conversation.send("Go");
  const { length } = conversation.transcript;
  expect(await conversation.resume()).toEqual(result);
  expect(simulator.requests).toHaveLength(1);
  expect(conversation.transcript).toHaveLength(length);
});
