/** The caller's SDK middleware, the SDK's own included, works as it does in a call of their own. */
import { AsyncLocalStorage } from "node:async_hooks";
import { RetryableError } from "@anthropic-ai/sdk/error";
import { betaAutoResumeMiddleware, betaRefusalFallbackMiddleware } from "@anthropic-ai/sdk/lib/middleware";
import {
  breakStream,
  callTool,
  consult,
  createSimulator,
  fail,
  say,
  searchWeb,
  stop,
  think,
} from "advisor-machine/testing";
import { expect, test, vi } from "vitest";
import { billOf, CHECKING, clientOf, outline, start, tool, WEB_SEARCH } from "../support/harness.ts";

function through(middleware, script, options = {}) {
  const simulator = createSimulator({ script });
  const client = clientOf(simulator).withOptions({ middleware: [middleware], logLevel: "off" });
  return { ...start([], { client, ...options }), simulator };
}

test("the caller's middleware sees a body that it can read and change", async () => {
  const simulator = createSimulator();
  const tag = (request, next) =>
    next({ ...request, body: JSON.stringify({ ...JSON.parse(request.body), metadata: { user_id: "7" } }) });
  await start([], { client: clientOf(simulator).withOptions({ middleware: [tag] }) }).conversation.send("Go");
  expect(simulator.requests[0].body.metadata).toEqual({ user_id: "7" });
});

test.each([false, true])("middleware changes nothing that is sent, with thread: %s", async (thread) => {
  const script = [think("Hm."), consult(), callTool("read"), say("Done.")];
  const seen = vi.fn((request, next) => next(request));
  const options = { thread, system: "Be brief.", params: { user_profile_id: "uprof_1" } };
  const [plain, watched] = [start(script, options), through(seen, script, options)];
  for (const { conversation } of [plain, watched]) await conversation.send("Go");
  const sent = ({ simulator }) => simulator.requests.map(({ body, betas }) => ({ body, betas }));
  expect(sent(watched)).toHaveLength(2);
  expect(sent(watched)).toEqual(sent(plain));
  expect(seen.mock.calls[0][2].options.body).toEqual(sent(plain)[0].body);
});

const SECOND = "claude-sonnet-5";
const fallingBack = () => betaRefusalFallbackMiddleware([{ model: SECOND }]);
const refused = [think("Hm."), say("Well, "), stop("refusal", { fallback_credit_token: "credit" })];

test.each([false, true])(
  "the SDK's refusal fallback answers, and is booked, with thread: %s",
  async (thread) => {
    const script = [...refused, think("So."), callTool("read"), say("Done.")];
    const { conversation, simulator } = through(fallingBack(), script, { thread });
    const { status, usage } = await conversation.send("Go");
    expect(status).toBe("completed");
    expect(simulator.requests.map(({ body }) => body.model)).toEqual([
      CHECKING.model,
      SECOND,
      CHECKING.model,
    ]);
    expect(outline(conversation.messages)).toBe(
      "U[text] A[text, fallback, thinking, tool_use] U[tool_result] A[text]",
    );
    expect(Object.keys(usage.byModel)).toEqual([CHECKING.model, SECOND]);
    expect(usage.costUsd).toBeCloseTo(billOf(simulator), 10);
  },
);

test("a fallback whose stream breaks is booked at no less than it cost", async () => {
  const script = [...refused, say("Half"), breakStream("reset"), say("Done.")];
  const { conversation, simulator } = through(fallingBack(), script, { system: "Be careful. ".repeat(9000) });
  const { usage } = await conversation.send("Go");
  expect(usage.byModel[SECOND].costUsd).toBeGreaterThan(0);
  expect(usage.costUsd).toBeGreaterThanOrEqual(billOf(simulator));
});

test("searches before a fallback are booked, as an estimate", async () => {
  const script = [searchWeb("a"), searchWeb("b"), ...refused, searchWeb("c"), say("Done.")];
  const { conversation, simulator } = through(fallingBack(), script, { tools: [WEB_SEARCH] });
  const { usage } = await conversation.send("Go");
  expect(usage.costUsd).toBeCloseTo(billOf(simulator), 10);
  expect(usage.estimatedUsd).toBe(0.02);
});

test("a pending consult that a fallback runs again keeps its first advice", async () => {
  const script = [consult("Wait.", { pending: true }), ...refused, say("Done.")];
  const { conversation, simulator } = through(fallingBack(), script);
  expect((await conversation.send("Go")).consults).toHaveLength(2);
  await conversation.send("More");
  expect(outline(conversation.messages)).toContain(
    "A[server_tool_use] A[advisor_tool_result, text, fallback, text]",
  );
  expect(simulator.refusals).toEqual([]);
});

test("a request that middleware routes to another model is booked at that model's price", async () => {
  const route = (request, next) =>
    next({ ...request, body: JSON.stringify({ ...JSON.parse(request.body), model: CHECKING.advisor }) });
  const { conversation, simulator } = through(route, [say("Done.")]);
  const { usage } = await conversation.send("Go");
  expect(Object.keys(usage.byModel)).toEqual([CHECKING.advisor]);
  expect(usage.costUsd).toBeCloseTo(billOf(simulator), 10);
});

test("a history that fell back goes on through a client without that middleware", async () => {
  const first = through(fallingBack(), [...refused, say("here it is."), stop(), say("Again.")]);
  await first.conversation.send("Go");
  const { messages } = first.conversation;
  const { conversation, eventsOf } = start([], { client: clientOf(first.simulator), messages });
  expect((await conversation.send("More")).text).toBe("Again.");
  expect(eventsOf("repair").map(({ reason }) => reason)).toEqual(["fallback_marker"]);
  expect(outline(conversation.messages)).toBe("U[text] A[text, text] U[text] A[text]");
});

const resuming = () => betaAutoResumeMiddleware({ maxResumes: 3 });
const resumable = stop("pause_turn", { resumption: { type: "available", token: "token" } });

test("under the SDK's auto-resume, a paused turn ends whole and is booked", async () => {
  const { conversation, simulator } = through(resuming(), [consult(), say("One. "), resumable, say("Two.")]);
  const { text, consults, usage } = await conversation.send("Go");
  expect(simulator.requests[1].body.resumption).toEqual({ type: "enabled", token: "token" });
  expect([text, consults.length]).toEqual(["One. Two.", 1]);
  expect(usage.costUsd).toBeCloseTo(billOf(simulator), 10);
});

test("an error of a request that middleware adds is judged by its status", async () => {
  const { conversation, simulator } = through(resuming(), [say("One. "), resumable, fail(401)]);
  await expect(conversation.send("Go")).rejects.toMatchObject({ code: "authentication", status: 401 });
  expect(simulator.requests).toHaveLength(2);
});

test("middleware asks for a retry with the SDK's RetryableError", async () => {
  const shaky = vi.fn((request, next) => next(request)).mockRejectedValueOnce(new RetryableError("Again"));
  const { conversation, eventsOf } = through(shaky, [say("Done.")]);
  expect((await conversation.send("Go")).text).toBe("Done.");
  expect(eventsOf("retry")).toMatchObject([{ reason: "connection" }]);
});

test("a send that waits runs in its own caller's async context, even behind an aborted one", async () => {
  const caller = new AsyncLocalStorage();
  const seen = [];
  const watch = (request, next) => seen.push(caller.getStore()) && next(request);
  const tools = [tool("read", () => String(seen.push(`tool of ${caller.getStore()}`)))];
  const { conversation } = through(watch, ({ step }) => [step === 0 ? callTool("read") : say("Done.")], {
    tools,
  });
  const controller = new AbortController();
  const turns = [
    caller.run("a", () => conversation.send("1", { signal: controller.signal })),
    caller.run("b", () => conversation.send("2")),
    caller.run("c", () => conversation.send("3")),
  ];
  caller.run("z", () => controller.abort());
  await Promise.all(turns);
  expect(seen).toEqual(["b", "tool of b", "b", "c", "tool of c", "c"]);
});
