/** The caller's SDK middleware, the SDK's own included, works as it does in a call of their own. */
import { betaAutoResumeMiddleware, betaRefusalFallbackMiddleware } from "@anthropic-ai/sdk/lib/middleware";
import { priceUsage } from "advisor-machine";
import { callTool, consult, createSimulator, pause, say, stop, think } from "advisor-machine/testing";
import { expect, test, vi } from "vitest";
import { CHECKING, clientOf, outline, start } from "../support/harness.ts";

function through(middleware, script, options = {}) {
  const simulator = createSimulator({ script });
  const client = clientOf(simulator).withOptions({ middleware: [middleware], logLevel: "off" });
  return { ...start([], { client, ...options }), simulator };
}

const billOf = ({ requests }) =>
  requests.reduce((sum, { body, usage }) => sum + priceUsage({ model: body.model, usage }).costUsd, 0);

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

test("a history that fell back goes on through a client without that middleware", async () => {
  const first = through(fallingBack(), [...refused, say("here it is."), stop(), say("Again.")]);
  await first.conversation.send("Go");
  const { messages } = first.conversation;
  const { conversation, eventsOf } = start([], { client: clientOf(first.simulator), messages });
  expect((await conversation.send("More")).text).toBe("Again.");
  expect(eventsOf("repair").map(({ reason }) => reason)).toEqual(["fallback_marker"]);
  expect(outline(conversation.messages)).toBe("U[text] A[text, text] U[text] A[text]");
});

test("under the SDK's auto-resume, a paused turn ends whole and is booked", async () => {
  const script = [consult(), say("One. "), pause(), say("Two.")];
  const { conversation, simulator } = through(betaAutoResumeMiddleware({ maxResumes: 3 }), script);
  const { text, consults, usage } = await conversation.send("Go");
  expect(simulator.requests[0].body.resumption).toEqual({ type: "enabled" });
  expect([text, consults.length]).toEqual(["One. Two.", 1]);
  expect(usage.costUsd).toBeCloseTo(billOf(simulator), 10);
});
