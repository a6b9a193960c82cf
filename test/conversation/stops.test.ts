import { callTool, consult, say, stop, think } from "advisor-machine/testing";
import { expect, test, vi } from "vitest";
import { CHECKING, outline, start, tool } from "../support/harness.ts";
import { blockEvents, closing, opening, overWire, reply, sse } from "../support/wire.ts";

const BODY = [think("Hm"), say("Before."), consult("Advice"), say("After.")];
const WHOLE = "U[text] A[thinking, text, server_tool_use, advisor_tool_result, text]";

test.each([
  ["end_turn", "completed", WHOLE],
  ["stop_sequence", "completed", WHOLE],
  ["pause_turn", "completed", `${WHOLE} A[text]`],
  ["compaction", "completed", `${WHOLE} A[text]`],
  ["max_tokens", "truncated", WHOLE],
  ["model_context_window_exceeded", "truncated", WHOLE],
  ["server_timeout", "truncated", WHOLE],
  ["not_invented_yet", "truncated", WHOLE],
  ["refusal", "refused", ""],
  [
    "schema_enforcement_failed",
    "schema_enforcement_failed",
    "U[text] A[thinking, text, server_tool_use, advisor_tool_result]",
  ],
  ["tool_use", "completed", `${WHOLE} U[tool_result] A[text]`.replace("text] U", "text, tool_use] U")],
])(
  "%s ends as %s, its advice is counted and booked, and the next request is valid",
  async (reason, outcome, view) => {
    const call = reason === "tool_use" ? [callTool("read")] : [];
    const { conversation, refused } = start([...BODY, ...call, stop(reason)], {
      advisor: { model: CHECKING.advisor, maxCalls: 1 },
    });
    const result = await conversation.send("Go").catch((error) => ({ status: error.code }));
    expect(result.status).toBe(outcome);
    if (outcome === "truncated") expect(result.stopReason).toBe(reason);
    expect(outline(conversation.messages)).toBe(view);
    expect(conversation.transcript.find(({ type }) => type === "response").message.content).toHaveLength(
      5 + call.length,
    );
    expect(conversation.state.advisor).toBe("capReached");
    expect(conversation.usage.byRole.advisor.costUsd).toBeGreaterThan(0);
    expect((await conversation.send("Next")).status).toBe("completed");
    expect(refused()).toEqual([]);
  },
);

test("max_tokens cuts a tool call: it is neither run nor stored, and nor is the whole one before it", async () => {
  const run = vi.fn();
  const { conversation, refused } = start(
    [
      say("Writing."),
      callTool("write"),
      callTool("write", { path: "a", body: "half of this" }, { cut: true }),
    ],
    { tools: [tool("write", run)] },
  );
  expect(await conversation.send("Go")).toMatchObject({
    status: "truncated",
    stopReason: "max_tokens",
    text: "Writing.",
  });
  await conversation.send("Next");
  expect(run).not.toHaveBeenCalled();
  expect(outline(conversation.messages)).toBe("U[text] A[text] U[text] A[text]");
  expect(refused()).toEqual([]);
});

test("an empty reply or block is left out of the view, never padded", async () => {
  const { conversation, refused } = start([say(""), callTool("read"), stop(), say(" "), stop()]);
  expect(await conversation.send("Go")).toMatchObject({ status: "completed", text: "" });
  await conversation.send("Again");
  await conversation.send("And again");
  expect(outline(conversation.messages)).toBe("U[text] A[tool_use] U[tool_result] U[text] U[text] A[text]");
  expect(refused()).toEqual([]);
});

test("a refusal has its details, and a later one keeps the turn's earlier work", async () => {
  const { conversation } = start([
    callTool("read"),
    stop("tool_use"),
    say("No"),
    stop("refusal", { type: "refusal", category: "cyber" }),
  ]);
  expect(await conversation.send("Go")).toMatchObject({
    status: "refused",
    text: "",
    stopDetails: { category: "cyber" },
  });
  expect(outline(conversation.messages)).toBe("U[text] A[tool_use] U[tool_result]");
});

test("end_turn with no result hides the call, reports it and books an estimate", async () => {
  const { conversation } = start([consult("", { unanswered: true }), think("Hm"), say("Alone.")]);
  const { consults, usage } = await conversation.send("Go");
  expect(consults).toMatchObject([{ variant: "error", errorCode: "unanswered" }]);
  expect(outline(conversation.messages)).toBe("U[text] A[thinking, text]");
  expect(usage.estimatedUsd).toBe(usage.byRole.advisor.costUsd);
  expect(usage.estimatedUsd).toBeGreaterThan(0);
});

test("thinking with no signature is never stored, and signed empty thinking is", async () => {
  const signed = { type: "thinking", thinking: "", signature: "abc" };
  const { conversation } = overWire([
    sse(
      opening(),
      blockEvents(0, signed),
      blockEvents(1, { type: "text", text: "Cut" }),
      blockEvents(2, { type: "thinking", thinking: "Half", signature: "" }),
      blockEvents(3, { type: "mystery" })[0],
      closing("max_tokens"),
    ),
  ]);
  await conversation.send("Go");
  expect(conversation.messages[1].content).toEqual([signed, { type: "text", text: "Cut" }]);
});

test("tool_use without a client call resumes a server call, or else completes", async () => {
  const call = { type: "server_tool_use", id: "srvtoolu_a", name: "web_search", input: {} };
  const { conversation, bodies } = overWire([
    reply([call], "tool_use"),
    reply([{ type: "text", text: "Hm." }], "tool_use"),
  ]);
  expect((await conversation.send("Go")).status).toBe("completed");
  expect(bodies).toHaveLength(2);
  expect(outline(conversation.messages)).toBe("U[text] A[text]");
});

test("after a server-side fallback, only text and finished pairs from before it go back", async () => {
  const search = (id) => ({ type: "server_tool_use", id, name: "web_search", input: {} });
  const { conversation } = overWire(
    [
      reply(
        [
          { type: "thinking", thinking: "", signature: "abc" },
          { type: "connector_text", connector_text: "So" },
          { type: "text", text: "Kept." },
          search("srvtoolu_a"),
          { type: "web_search_tool_result", tool_use_id: "srvtoolu_a", content: [] },
          search("srvtoolu_b"),
          { type: "tool_use", id: "toolu_a", name: "read", input: {} },
          { type: "fallback", from: { model: "a" }, to: { model: "b" } },
          { type: "tool_use", id: "toolu_b", name: "read", input: {} },
        ],
        "tool_use",
      ),
    ],
    { tools: [tool("read")] },
  );
  await conversation.send("Go");
  expect(outline(conversation.messages)).toBe(
    "U[text] A[text, server_tool_use, web_search_tool_result, fallback, tool_use] U[tool_result] A[text]",
  );
});
