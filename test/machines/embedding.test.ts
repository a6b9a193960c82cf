import { conversationLogic, sendEvent } from "advisor-machine";
import { conversationMachine, stateOf } from "advisor-machine/machines";
import { callTool, consult, createSimulator, fail, say, stop } from "advisor-machine/testing";
import { expect, test, vi } from "vitest";
import { createActor, waitFor } from "xstate";
import { CHECKING, clientOf, tool } from "../support/harness.ts";

function embed(script, options = {}, simulatorOptions = {}) {
  const simulator = createSimulator({ script, ...simulatorOptions });
  const { logic, input } = conversationLogic({
    client: clientOf(simulator),
    model: CHECKING.model,
    advisor: { model: CHECKING.advisor },
    ...options,
  });
  return { simulator, logic, actor: createActor(logic, { input }).start() };
}

const ending = (actor) => new Promise((resolve) => actor.on("turnEnded", ({ result }) => resolve(result)));

/** Stops the actor in a state, and goes on from its snapshot, through JSON. */
async function restoreIn(state, { actor, logic }) {
  actor.send(sendEvent("Go"));
  await waitFor(actor, (snapshot) => state(snapshot));
  const snapshot = JSON.parse(JSON.stringify(actor.getPersistedSnapshot()));
  actor.stop();
  const restored = createActor(logic, { snapshot });
  const result = ending(restored);
  restored.start();
  return result;
}

test("the chart runs a turn by itself, and deltas go past it", async () => {
  const onDelta = vi.fn();
  const { actor } = embed([consult(), say("Done.")], { onDelta });
  actor.send(sendEvent("Go"));
  expect(await ending(actor)).toMatchObject({ status: "completed", text: "Done." });
  expect(onDelta.mock.calls).toEqual([[{ type: "text", text: "Done." }]]);
});

test("a command that is illegal now is reported, never dropped", async () => {
  const { actor } = embed([]);
  const rejected = [];
  actor.on("commandRejected", ({ command }) => rejected.push(command));
  actor.send({ type: "submit", results: [] });
  for (const event of [sendEvent("Go"), sendEvent("Too soon"), { type: "resume" }]) actor.send(event);
  await ending(actor);
  expect(rejected).toEqual(["submit", "send", "resume"]);
});

test("a snapshot taken during a wait goes on", async () => {
  const run = embed([fail(529), say("Done.")], { retry: { baseDelayMs: 20 } });
  expect(await restoreIn((snapshot) => snapshot.hasTag("errorFallback"), run)).toMatchObject({
    text: "Done.",
  });
});

test("a snapshot taken while a tool runs does not run it again", async () => {
  const read = vi.fn(() => new Promise(() => {}));
  const run = embed([callTool("read"), say("Done.")], { tools: [tool("read", read)] });
  expect(await restoreIn((snapshot) => snapshot.hasTag("runningTools"), run)).toMatchObject({
    text: "Done.",
  });
  expect(read.mock.calls.length).toBeLessThanOrEqual(1);
});

test("a snapshot taken during a response keeps its advice, and the cap", async () => {
  const script = [consult(), consult("B", { delayMs: 60_000 }), stop(), consult(), consult(), say("Done.")];
  const run = embed(script, { advisor: { model: CHECKING.advisor, maxCalls: 2 } });
  const { consults } = await restoreIn(
    (snapshot) => snapshot.context.history.calls === 1 && snapshot.hasTag("advisorPending"),
    run,
  );
  expect(consults.map(({ errorCode }) => errorCode)).toEqual([
    undefined,
    "interrupted",
    undefined,
    "max_uses_exceeded",
  ]);
  expect(run.simulator.refusals).toEqual([]);
});

test("without its effects the chart says which is missing", () => {
  const { input } = conversationLogic({ client: clientOf(createSimulator()), model: CHECKING.model });
  const actor = createActor(conversationMachine, { input });
  const error = vi.fn();
  actor.subscribe({ error });
  expect(stateOf(actor.getSnapshot())).toEqual({ turn: "idle", advisor: "off" });
  actor.start();
  expect(error.mock.calls[0][0].message).toMatch(/"request" effect is missing/);
});
