import {
  block,
  callTool,
  consult,
  createSimulator,
  pause,
  type ScriptRequest,
  say,
  searchWeb,
  stop,
  think,
} from "advisor-machine/testing";
import { describe, expect, it } from "vitest";
import {
  advisor,
  answers,
  assistant,
  readFile,
  redactingAdvisor,
  setUp,
  text,
  typesOf,
  user,
} from "./harness.ts";

const go = user("Go.");
const PAIR = ["server_tool_use", "advisor_tool_result"];

describe.each(["create", "stream"] as const)("a script, through %s", (method) => {
  it("is cut into responses at pauses, tool calls and stops", async () => {
    const script = [think("Hm."), say("Let me check. "), consult("Be brief."), pause()];
    const { simulator, [method]: send } = setUp({ script, acceptsTrailingResult: false });
    simulator.enqueue(
      callTool("read_file", { path: "a" }),
      callTool("read_file"),
      say("Read."),
      stop(),
      stop(),
    );

    const paused = await send();
    expect([paused.stop_reason, ...typesOf(paused)]).toEqual(["pause_turn", "thinking", "text", ...PAIR]);
    expect(paused.content[3]).toMatchObject({ content: { type: "advisor_result", text: "Be brief." } });
    const messages = [go, assistant(...paused.content)];
    const calling = await send({ messages });
    expect(calling).toMatchObject({
      stop_reason: "tool_use",
      content: [{ input: { path: "a" } }, { input: {} }],
    });
    messages.push(assistant(...calling.content), answers(calling));
    expect(await send({ messages })).toMatchObject({ stop_reason: "end_turn", content: [text("Read.")] });
    expect((await send()).content).toEqual([]);
    expect((await send()).content).toEqual([text("Done.")]);
  });

  it("opens with the result of a pending call, each time it is asked", async () => {
    const { [method]: send } = setUp({ script: [consult("Later.", { pending: true })] });
    const paused = await send();
    expect([paused.stop_reason, ...typesOf(paused)]).toEqual(["pause_turn", "server_tool_use"]);
    for (const _ of ["first", "retry"]) {
      const resumed = await send({ messages: [go, assistant(...paused.content)] });
      expect(resumed.content[0]).toMatchObject({ content: { text: "Later." } });
      expect(resumed.usage.iterations?.map(({ type }) => type)).toEqual(["advisor_message", "message"]);
    }
  });

  it.each([
    ["before", [consult("x", { pending: true }), callTool("read_file")]],
    ["after", [callTool("read_file"), consult("x", { pending: true })]],
  ])("leaves a call pending %s a client call", async (_, script) => {
    const { [method]: send } = setUp({ script });
    const first = await send();
    expect([first.stop_reason, first.content.length]).toEqual(["tool_use", 2]);
    const second = await send({ messages: [go, assistant(...first.content), answers(first)] });
    expect(typesOf(second)).toEqual(["advisor_tool_result", "text"]);
  });

  it("sends raw blocks and accepts them back", async () => {
    const raws = [
      { type: "hologram", depth: 3 },
      { type: "thinking", thinking: "Mine.", signature: "foreign" },
      { ...text("Hi."), mood: "good" },
    ];
    const { [method]: send } = setUp({ script: raws.map(block) });
    expect((await send()).content).toEqual(raws);
    const messages = [go, assistant(...raws), go];
    await send({ messages });
    await expect(setUp()[method]({ messages })).rejects.toThrow("Input tag 'hologram'");
  });

  it("stops for any reason, with details", async () => {
    const { [method]: send } = setUp({
      script: [callTool("read_file"), stop("refusal", { category: "bio" })],
    });
    expect(await send()).toMatchObject({
      stop_reason: "refusal",
      stop_details: { type: "refusal", category: "bio" },
    });
  });
});

describe("a consult", () => {
  it("is redacted, truncated or failed as the advisor and the step say", async () => {
    const script = [consult("Secret.", { truncated: true }), consult("x", { error: "overloaded" })];
    const { content } = await setUp({ script }).create({
      tools: [{ ...redactingAdvisor, max_tokens: 2048 }],
    });
    expect(content[1]).toMatchObject({
      content: { type: "advisor_redacted_result", stop_reason: "max_tokens" },
    });
    expect(JSON.stringify(content)).not.toContain("Secret");
    expect(content[3]).toMatchObject({ content: { error_code: "overloaded" } });
  });

  it("may go unanswered", async () => {
    const reply = await setUp({ script: [consult("x", { unanswered: true }), say("Anyway.")] }).create();
    expect([reply.stop_reason, ...typesOf(reply)]).toEqual(["end_turn", "server_tool_use", "text"]);
  });

  it("counts against max_uses across a turn's requests, and afresh after user text", async () => {
    const script = () => [consult(), callTool("read_file")];
    const { create } = setUp({ script }, { tools: [{ ...advisor, max_uses: 1 }, readFile] });
    const first = await create();
    const messages = [go, assistant(...first.content), answers(first)];
    expect((await create({ messages })).content[1]).toMatchObject({
      content: { error_code: "max_uses_exceeded" },
    });
    const nudged = await create({ messages: [...messages, user("Also this.")] });
    expect(nudged.content[1]).toMatchObject({ content: { type: "advisor_result" } });
  });

  it.each([
    ["no advisor is declared", {}, { tools: [readFile] }],
    ["tools are off", {}, { tool_choice: { type: "none" } }],
    ["the endpoint ignores the tool", { knowsAdvisor: "ignores" as const }, {}],
  ])("is skipped when %s", async (_, options, fields) => {
    const { create } = setUp({ script: [consult("x", { pending: true }), say("Alone.")], ...options });
    expect(await create(fields)).toMatchObject({ stop_reason: "end_turn", content: [text("Alone.")] });
  });

  it("opens a response that forces it", async () => {
    const reply = await setUp({ script: [say("Hi.")] }).create({
      tool_choice: { type: "tool", name: "advisor" },
    });
    expect(typesOf(reply)).toEqual([...PAIR, "text"]);
  });
});

describe("a client-side advisor", () => {
  const tools = [{ ...readFile, name: "advisor" }];
  const quote = (content: unknown) => ({
    model: "claude-opus-5-5",
    tools: undefined,
    system: "Advise.",
    messages: [user(`<transcript>${JSON.stringify(content)}</transcript>`)],
  });

  it("gets each conversation's own advice", async () => {
    const { create } = setUp(
      { script: ({ userText }) => [consult(`On ${userText}`), say("Unsent.")] },
      { tools },
    );
    const [a, b] = await Promise.all([create({ messages: [user("a")] }), create({ messages: [user("b")] })]);
    expect(a).toMatchObject({ stop_reason: "tool_use", content: [{ type: "tool_use", name: "advisor" }] });
    expect((await create(quote(b.content))).content).toEqual([text("On b")]);
    expect((await create(quote(a.content))).content).toEqual([text("On a")]);
  });

  it.each([
    ["overloaded", 529],
    ["too_many_requests", 429],
    ["model_not_found", 404],
    ["prompt_too_long", 400],
    ["unavailable", 500],
  ])("turns %s into HTTP %i, leaving the queue alone", async (error, status) => {
    const { create, simulator } = setUp({ script: [consult("x", { error }), say("Next.")] }, { tools });
    await expect(create(quote((await create()).content))).rejects.toMatchObject({ status });
    expect((await create()).content).toEqual([text("Next.")]);
    expect(simulator.refusals).toEqual([]);
  });
});

it("tells a function script where the conversation stands", async () => {
  const seen: ScriptRequest[] = [];
  const { create } = setUp({
    script: (request) => {
      seen.push(request);
      return [consult(), callTool("read_file")];
    },
  });
  const first = await create();
  await create({ messages: [go, assistant(...first.content), answers(first)] });
  expect(seen).toMatchObject([
    { turn: 1, step: 0, consults: 0, advisor: "server", userText: "Go." },
    { turn: 1, step: 1, consults: 1, pending: false, resuming: false, userText: "Go." },
  ]);
});

it("cuts a tool call off in the middle of its input", async () => {
  const response = await setUp({ script: [callTool("write", { body: "abcdefgh" }, { cut: true })] }).raw();
  const events = await response.text();
  expect(events).toContain(String.raw`"partial_json":"{\"body\":\"a"`);
  expect(events).toContain('"stop_reason":"max_tokens"');
});

it("counts web searches", async () => {
  const reply = await setUp({ script: [searchWeb("a"), searchWeb("b"), say("Found.")] }).create();
  expect(reply.usage.server_tool_use?.web_search_requests).toBe(2);
});

it("compacts past the trigger, and ignores what came before", async () => {
  const edit = { type: "compact_20260112", trigger: { type: "input_tokens", value: 50_000 } };
  const { create } = setUp({ contextLimit: 55_000 }, { tools: [], betas: ["compact-2026-01-12"] });
  const long = user("word".repeat(60_000));
  const context_management = { edits: [{ ...edit, pause_after_compaction: true }] };
  const paused = await create({ messages: [long], context_management });
  expect(paused).toMatchObject({
    stop_reason: "compaction",
    usage: { iterations: [{ type: "compaction" }] },
  });
  const orphan = { type: "tool_result", tool_use_id: "toolu_gone" };
  const resumed = await create({ messages: [long, user(orphan), assistant(...paused.content)] });
  expect(resumed.usage.input_tokens).toBeLessThan(100);
});

it("names a misspelt option", () => {
  expect(() => createSimulator({ knowsAdviser: false } as object)).toThrow('"knowsAdviser"');
  expect(() => createSimulator({ faults: { overloaded: 5 } })).toThrow("faults.overloaded is 5");
});
