import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { ToolError } from "@anthropic-ai/sdk/lib/tools/ToolError";
import { callTool, say } from "advisor-machine/testing";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { blocksIn, manualTool, start, tool } from "../support/harness.ts";
import { blockEvents, closing, opening, overWire, reply, sse } from "../support/wire.ts";

const resultsIn = (conversation) =>
  blocksIn(conversation.messages).filter(({ type }) => type === "tool_result");

test("tools run side by side, and their results go back in the order of the calls", async () => {
  let release: (output: string) => void;
  const slow = tool("slow", () => new Promise((resolve) => (release = resolve)));
  const fast = tool("fast", () => {
    setTimeout(release, 1, "slow done");
    return "fast done";
  });
  const { conversation } = start([callTool("slow"), callTool("fast")], { tools: [slow, fast] });
  await conversation.send("Go");
  expect(resultsIn(conversation).map(({ content }) => content)).toEqual(["slow done", "fast done"]);
});

test("a throwing, unknown or invalidly called tool becomes an error result", async () => {
  const run = vi.fn();
  const tools = [
    tool("throws", () => Promise.reject(new Error("disk full"))),
    tool("explains", () => Promise.reject(new ToolError([{ type: "text", text: "Try again" }]))),
    betaZodTool({ name: "typed", description: "", inputSchema: z.object({ path: z.string() }), run }),
  ];
  const { conversation, refused } = start(
    [callTool("throws"), callTool("explains"), callTool("constructor"), callTool("typed", { path: 1 })],
    { tools },
  );
  expect((await conversation.send("Go")).status).toBe("completed");
  expect(resultsIn(conversation)).toMatchObject([
    { is_error: true, content: "Error: disk full" },
    { is_error: true, content: [{ text: "Try again" }] },
    { is_error: true, content: expect.stringContaining("no tool named") },
    { is_error: true, content: expect.stringContaining("path") },
  ]);
  expect(run).not.toHaveBeenCalled();
  expect(refused()).toEqual([]);
});

test("input that is not JSON is answered with an error, and the tool does not run", async () => {
  const run = vi.fn();
  const call = { type: "tool_use", id: "toolu_a", name: "read", input: {} };
  const { conversation } = overWire(
    [
      sse(
        opening(),
        blockEvents(0, call, { type: "input_json_delta", partial_json: '{"a": tru}' }),
        closing("tool_use"),
      ),
    ],
    { tools: [tool("read", run)] },
  );
  await conversation.send("Go");
  expect(resultsIn(conversation)).toMatchObject([
    { is_error: true, content: expect.stringContaining('{"a": tru}') },
  ]);
  expect(run).not.toHaveBeenCalled();
});

const IMAGE = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };
const cycle = {};
cycle.self = cycle;

test.each([
  ["half a surrogate pair", "passed \ud83d", { content: "passed \ufffd" }],
  [
    "half a pair in a block",
    [{ type: "text", text: "\\ud83d \ude00" }],
    { content: [{ text: "\\ud83d \ufffd" }] },
  ],
  ["an empty text block", [{ type: "text", text: "" }, IMAGE], { content: [IMAGE] }],
  ["an object", { lines: 3 }, { content: '{"lines":3}' }],
  ["rows that look like blocks", [{ type: "file" }], { content: '[{"type":"file"}]' }],
  ["nothing", undefined, { type: "tool_result" }],
  ["a cycle", cycle, { is_error: true, content: expect.stringContaining("refers to itself") }],
])("output that is %s is made fit on entry", async (_, output, result) => {
  const { conversation, refused } = start([callTool("read")], { tools: [tool("read", () => output)] });
  await conversation.send("Go");
  expect(resultsIn(conversation)).toMatchObject([result]);
  expect(refused()).toEqual([]);
});

test("a tool may change its input and keep its output, and the history is untouched", async () => {
  const output = [{ type: "text", text: "kept" }];
  const read = tool("read", (input) => {
    input.path = "changed";
    return output;
  });
  const { conversation } = start([callTool("read", { path: "a" })], { tools: [read] });
  await conversation.send("Go");
  output[0].text = "changed";
  expect(JSON.stringify(conversation.messages)).not.toContain("changed");
});

test("a toolset's actions run in order, stop at a failure, and name their family", async () => {
  const action = (id, name) => ({ type: "tool_use", id, name, toolset_name: "browser", input: {} });
  const done = [];
  const browser = {
    type: "browser_toolset_20260801",
    async run(_, { name }) {
      await new Promise((resolve) => setTimeout(resolve, name === "navigate" ? 5 : 0));
      done.push(name);
      if (name === "click") throw new Error("missed");
      return [{ type: "text", text: name }];
    },
  };
  const { conversation, bodies } = overWire(
    [reply([action("a", "navigate"), action("b", "click"), action("c", "type")], "tool_use")],
    { tools: [browser] },
  );
  await conversation.send("Go");
  expect(done).toEqual(["navigate", "click"]);
  expect(resultsIn(conversation).map((result) => [result.toolset_name, result.is_error])).toEqual([
    ["browser", undefined],
    ["browser", true],
    ["browser", true],
  ]);
  expect(bodies[0].tools).toEqual([{ type: "browser_toolset_20260801" }]);
});

describe("a tool without run", () => {
  const script = [callTool("approve"), callTool("read"), callTool("approve"), say("Done.")];
  const tools = [manualTool("approve"), tool("read")];

  test("hands control to the caller, who may answer bit by bit", async () => {
    const { conversation, refused } = start(script, { tools });
    const { status, toolCalls } = await conversation.send("Go");
    expect([status, conversation.state.turn, toolCalls.length]).toEqual([
      "awaiting_tools",
      "awaitingTools",
      2,
    ]);
    const rest = await conversation.submitToolResults([{ tool_use_id: toolCalls[1].id, is_error: true }]);
    expect(rest).toMatchObject({ status: "awaiting_tools", toolCalls: [toolCalls[0]] });
    expect(
      await conversation.submitToolResults([{ tool_use_id: toolCalls[0].id, content: "yes" }]),
    ).toMatchObject({ status: "completed", text: "Done." });
    expect(refused()).toEqual([]);
  });

  test("a wrong answer changes nothing, and names the open calls", async () => {
    const { conversation } = start(script, { tools });
    const { toolCalls } = await conversation.send("Go");
    const before = conversation.transcript;
    const good = { tool_use_id: toolCalls[0].id, content: "yes" };
    for (const answers of [[good, good], [{ tool_use_id: "toolu_x" }], [], [{ ...good, isError: true }]]) {
      await expect(conversation.submitToolResults(answers)).rejects.toMatchObject({
        code: "invalid_input",
        message: expect.stringContaining(toolCalls[1].id),
      });
    }
    expect(conversation.transcript).toEqual(before);
  });

  test("a new send answers what is open, with the real result where there is one", async () => {
    const { conversation, refused } = start(script, { tools });
    await conversation.send("Go");
    await conversation.send("Forget it");
    expect(resultsIn(conversation).map(({ is_error }) => is_error)).toEqual([true, undefined, true]);
    expect(refused()).toEqual([]);
  });
});
