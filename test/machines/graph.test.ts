import { readFileSync } from "node:fs";
import { conversationLogic, openConversation, sendEvent } from "advisor-machine";
import { conversationMachine, stateOf } from "advisor-machine/machines";
import { callTool, consult, createSimulator, fail, pause, say, stop } from "advisor-machine/testing";
import { expect, test } from "vitest";
import { transition } from "xstate";
import { getShortestPaths, getStateNodes } from "xstate/graph";
import { PAGE, redraw } from "../../docs/diagram.ts";
import { CHECKING, clientOf, manualTool, tool } from "../support/harness.ts";

const options = {
  model: CHECKING.model,
  advisor: { model: CHECKING.advisor, maxCalls: 1, fallbacks: [CHECKING.fallback] },
  tools: [tool("read"), manualTool("approve")],
  retry: { baseDelayMs: 0 },
};

test("conversations over the wire reach every state of the graph", async () => {
  const reached = new Set();
  const simulator = createSimulator({
    script: [
      fail(529),
      consult("", { error: "model_not_found" }),
      callTool("read"),
      stop("tool_use"),
      consult("A", { pending: true }),
      callTool("read"),
      say("One."),
      pause(),
      callTool("approve"),
      say("Done."),
    ],
  });
  const conversation = await openConversation({
    ...options,
    client: clientOf(simulator),
    id: "graph",
    store: { read: async () => [], append: async () => {}, list: async () => [], delete: async () => {} },
    inspect: ({ type, snapshot }) => {
      if (type === "@xstate.microstep") for (const { id } of snapshot._nodes) reached.add(id);
    },
  });
  await conversation.send("Go");
  const controller = new AbortController();
  const turn = conversation.send("Never mind", { signal: controller.signal });
  controller.abort();
  await turn;
  conversation.update({ advisor: false });
  expect(
    getStateNodes(conversationMachine)
      .filter(({ id }) => !reached.has(id))
      .map(({ id }) => id),
  ).toEqual([]);
});

test("from every state that events can reach, a turn can be stopped and the next one started", () => {
  const { input } = conversationLogic({ ...options, client: clientOf(createSimulator()) });
  const call = { type: "server_tool_use", id: "srvtoolu_a", name: "advisor", input: {} };
  const use = (name) => ({ type: "tool_use", id: "toolu_a", name, input: {} });
  const completed = (stop_reason, ...content) => ({
    type: "response.completed",
    folded: { message: { content, stop_reason } },
  });
  const failed = (kind, retryable) => ({
    type: "response.failed",
    failure: { kind, message: "", retryable },
    folded: null,
    reached: false,
  });
  const events = [
    sendEvent("Go"),
    { type: "resume" },
    { type: "abort" },
    { type: "waited" },
    { type: "response.started" },
    { type: "consult.called", id: call.id },
    { type: "tool.returned", result: { type: "tool_result", tool_use_id: "toolu_a" } },
    completed("end_turn", { type: "text", text: "Done." }),
    completed("pause_turn", call),
    completed("tool_use", use("read")),
    completed("tool_use", use("approve")),
    failed("overloaded", true),
    failed("authentication", false),
  ];
  const paths = getShortestPaths(conversationMachine, {
    input,
    events,
    serializeState: ({ value, context }) =>
      JSON.stringify([value, context.history.paused, context.outcome?.status]),
  });
  expect(new Set(paths.map(({ state }) => stateOf(state).turn))).toEqual(
    new Set([
      "idle",
      "streaming",
      "advisorPending",
      "resuming",
      "runningTools",
      "awaitingTools",
      "errorFallback",
    ]),
  );
  for (const { state } of paths) {
    const stopped = [{ type: "abort" }, failed("aborted", false)].reduce(
      (now, event) => transition(conversationMachine, now, event)[0],
      state,
    );
    expect(stateOf(stopped).turn).toMatch(/^(idle|awaitingTools)$/);
    expect(stateOf(transition(conversationMachine, stopped, sendEvent("Next"))[0]).turn).toBe("streaming");
  }
});

test("the diagrams in the docs are the machine's own", () => {
  const page = readFileSync(PAGE, "utf8");
  expect(page).toContain("deciding --> runningTools");
  expect(redraw(page)).toBe(page);
});
