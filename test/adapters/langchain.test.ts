import { ChatAnthropic } from "@langchain/anthropic";
import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { advisorReport, ChatAdvisor } from "advisor-machine/langchain";
import { breakStream, callTool, consult, createSimulator, fail, say, think } from "advisor-machine/testing";
import { createAgent, humanInTheLoopMiddleware, tool } from "langchain";
import { expect, it } from "vitest";
import { z } from "zod";
import { blocksIn, CHECKING, outline } from "../support/harness.ts";
import { CLOUDS } from "./loops/cloud.ts";

const read = tool(() => "contents", { name: "read", description: "read", schema: z.looseObject({}) });
const config = { configurable: { thread_id: "thread" } };
const question = { messages: [{ role: "user", content: "Go." }] };

function start(script, fields = {}) {
  const simulator = createSimulator({ script });
  const connection = {
    model: CHECKING.model,
    apiKey: "test",
    clientOptions: { fetch: simulator.fetch, logLevel: "off" },
  };
  const checkpointer = new MemorySaver();
  // A model for each use, as after a restart: all state has to travel in the checkpoint.
  const model = () =>
    new ChatAdvisor({
      ...connection,
      advisor: { model: CHECKING.advisor },
      retry: { baseDelayMs: 0 },
      ...fields,
    });
  return {
    simulator,
    connection,
    model,
    agent: (more = {}) => createAgent({ model: model(), tools: [read], checkpointer, ...more }),
    graph: () =>
      new StateGraph(MessagesAnnotation)
        .addNode("model", async ({ messages }) => ({ messages: [await model().invoke(messages)] }))
        .addEdge(START, "model")
        .compile({ checkpointer }),
    offers: () =>
      simulator.requests.map(({ body }) => body.tools?.find(({ name }) => name === "advisor")?.model),
  };
}

it.each([{}, { streaming: true }, { outputVersion: "v1" }])(
  "keeps raw blocks through a graph's checkpointer, with %j",
  async (fields) => {
    const { graph, simulator } = start([think("Plan."), say("Asking."), consult(), say("End.")], fields);
    await graph().invoke(question, config);
    const { messages } = await graph().invoke(question, config);
    expect(simulator.requests[1].messages[1].content).toEqual(simulator.requests[0].response.content);
    const [first, second] = [messages[1], messages[3]].map(advisorReport);
    expect(first).toMatchObject({ status: "completed", consults: [{ model: CHECKING.advisor }] });
    expect(second.total.costUsd).toBeCloseTo(first.usage.costUsd + second.usage.costUsd, 10);
    expect(advisorReport(messages[0])).toBeUndefined();
  },
);

it("carries a fallback in the checkpoint", async () => {
  const advisor = { model: CHECKING.advisor, fallbacks: [CHECKING.fallback] };
  const { agent, offers } = start(() => [consult("", { error: "overloaded" }), say("End.")], { advisor });
  for (let turn = 0; turn < 4; turn++) await agent().invoke(question, config);
  expect(offers()).toEqual([CHECKING.advisor, CHECKING.advisor, CHECKING.fallback, CHECKING.fallback]);
});

it("ends an agent's loop when the budget is spent", async () => {
  const { agent, simulator } = start(() => [consult(), callTool("read")], { budgetUsd: 0.001 });
  for (let turn = 0; turn < 2; turn++) {
    const { messages } = await agent().invoke(question, config);
    expect(advisorReport(messages.at(-1))).toMatchObject({ status: "limit_reached", limit: "budgetUsd" });
  }
  expect(simulator.requests).toHaveLength(1);
});

it("holds the cap when the messages with the advice are trimmed away", async () => {
  const { model, offers } = start([consult(), say("End.")], {
    advisor: { model: CHECKING.advisor, maxCalls: 1 },
  });
  const ask = new HumanMessage("Go.");
  const second = await model().invoke([ask, await model().invoke([ask]), ask]);
  await model().invoke([ask, second, ask]);
  expect(offers()).toEqual([CHECKING.advisor, undefined, undefined]);
});

it("sends a call back as a reviewer edited it", async () => {
  const { agent, simulator } = start([consult(), callTool("read", { path: "secret" })]);
  const middleware = [humanInTheLoopMiddleware({ interruptOn: { read: true } })];
  await agent({ middleware }).invoke(question, config);
  const decisions = [{ type: "edit", editedAction: { name: "read", args: { path: "public" } } }];
  await agent({ middleware }).invoke(new Command({ resume: { decisions } }), config);
  expect(simulator.requests[1].messages[1].content).toMatchObject([
    { name: "advisor" },
    { type: "advisor_tool_result" },
    { input: { path: "public" } },
  ]);
});

it("reads a record anew once it has changed, and hands out a report that is the caller's own", async () => {
  const { model, simulator } = start([consult(), say("End.")]);
  const ask = new HumanMessage("Go.");
  const reply = await model().invoke([ask]);
  advisorReport(reply).total.costUsd = 1000;
  expect(advisorReport(await model().invoke([ask, reply, ask])).total.costUsd).toBeLessThan(1);
  reply.response_metadata.advisorMachine.record = "{";
  await model().invoke([ask, reply, ask]);
  expect(simulator.requests.slice(1).map(({ messages }) => messages[1].content.length)).toEqual([3, 1]);
});

it("reads a text part that has no text as empty", async () => {
  const { model, simulator } = start([say("End.")]);
  const ask = new HumanMessage("Go.");
  const reply = await model().invoke([ask]);
  reply.content = [{ type: "text", text: "End." }, { type: "text" }];
  await model().invoke([ask, reply, ask]);
  expect(simulator.requests[1].messages[1].content).toMatchObject([{ text: "End." }]);
});

it("writes messages that ChatAnthropic can go on from, and goes on from a damaged record", async () => {
  const { model, connection, simulator } = start([consult(), say("End.")]);
  const ask = new HumanMessage("Go.");
  const reply = await model().invoke([ask]);
  await new ChatAnthropic(connection).invoke([ask, reply, ask]);
  await model().invoke([
    ask,
    new AIMessage({ content: "End.", response_metadata: { advisorMachine: { record: "{" } } }),
    ask,
  ]);
  expect(simulator.requests.slice(1).map(({ messages }) => outline(messages))).toEqual(
    Array(2).fill("U[text] A[text] U[text]"),
  );
});

it("takes over an advisor tool that is bound, and sends the headers of the call", async () => {
  const simulator = createSimulator();
  const traces = [];
  const fetch = (url, init) =>
    traces.push(new Headers(init.headers).get("x-trace")) && simulator.fetch(url, init);
  const model = new ChatAdvisor({ model: CHECKING.model, apiKey: "test", clientOptions: { fetch } });
  const declared = { type: "advisor_20260301", name: "advisor", model: CHECKING.fallback };
  await model.bindTools([declared, read]).invoke("Go.", { headers: { "x-trace": "7" } });
  expect(simulator.requests[0].body.tools).toMatchObject([{ name: "read" }, declared]);
  expect(traces).toEqual(["7"]);
});

it("fails with our error, which LangChain does not retry again", async () => {
  const { model, simulator } = start(() => [fail(529)], { retry: { maxAttempts: 2, baseDelayMs: 0 } });
  await expect(model().invoke("Go.")).rejects.toMatchObject({ code: "retries_exhausted" });
  expect(simulator.requests).toHaveLength(2);
});

it("gives the text that was shown once, and then the error", async () => {
  const { model } = start([say("Half an answ"), breakStream("end")]);
  let text = "";
  const reading = async () => {
    for await (const chunk of await model().stream("Go.")) text += chunk.text;
  };
  await expect(reading()).rejects.toMatchObject({ code: "output_interrupted" });
  expect(text).toBe("Half an answ");
});

it("stops the request when the reader leaves", async () => {
  const events = [];
  const { model } = start([say("Asking."), consult("", { delayMs: 60_000 })], {
    onEvent: (event) => events.push(event),
  });
  for await (const _ of model()._streamResponseChunks([new HumanMessage("Go.")], {})) break;
  expect(events.at(-1)).toMatchObject({ type: "turnEnded", result: { status: "aborted" } });
});

it.each(Object.keys(CLOUDS))("advises from the client side through the %s client", async (cloud) => {
  const simulator = createSimulator({ script: [consult("Drain first."), say("End.")], knowsAdvisor: false });
  const { connect, id } = CLOUDS[cloud];
  const model = new ChatAdvisor({
    model: id(CHECKING.model),
    advisor: { model: id(CHECKING.advisor) },
    createClient: () => connect({ baseURL: "http://127.0.0.1", fetch: simulator.fetch }),
  });
  const ask = new HumanMessage("Go.");
  const reply = await model.invoke([ask]);
  await model.invoke([ask, reply, ask]);
  expect(advisorReport(reply).consults).toMatchObject([{ text: "Drain first." }]);
  expect(blocksIn(simulator.requests.at(-1).messages)).toContainEqual(
    expect.objectContaining({ type: "tool_result", content: "Drain first." }),
  );
  expect(simulator.refusals).toHaveLength(1);
});

it("refuses an advisor that cannot advise the model", () => {
  const { model } = start([], { advisor: { model: "claude-opus-4-6" } });
  expect(model).toThrow(expect.objectContaining({ code: "invalid_advisor_pair" }));
});
