import Anthropic from "@anthropic-ai/sdk";
import { callTool, consult, fail, say, searchWeb, stop, think } from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { CHECKING, LENIENT, manualTool, outline, tool, WEB_SEARCH } from "../support/harness.ts";
import { cutAfter, durable, entriesIn, memoryStore } from "./harness.ts";

const typesIn = async (store) => entriesIn(await store.read("chat")).map(({ type }) => type);

describe("what is stored when", () => {
  test("the user's message before its request, and a tool's start before it runs", async () => {
    const { open, store, simulator } = durable([callTool("look")]);
    const seen = [];
    const look = async () => void seen.push(await typesIn(store));
    const fetch = (...args) => look().then(() => simulator.fetch(...args));
    const conversation = await open({
      client: new Anthropic({ apiKey: "test", fetch }),
      tools: [tool("look", look)],
    });
    await conversation.send("Go.");
    expect(seen[0]).toEqual(["input", "setup", "request"]);
    expect(seen[1].slice(3)).toEqual(["response", "toolsStarted"]);
  });

  test("advice before its response has ended, so that it is not bought again", async () => {
    const { open, store, simulator } = durable(
      [say("Asking."), consult("Advice."), say("Lost."), stop(), say("Found.")],
      memoryStore(),
      { eventDelayMs: 1 },
    );
    await (await open()).send("Go.");

    const conversation = await open({ store: await cutAfter(store, "consult") });
    const result = await conversation.resume();

    expect(result).toMatchObject({ text: "Asking.Found.", consults: [{ variant: "redacted" }] });
    expect(outline(simulator.requests[1].messages)).toBe(
      "U[text] A[text, server_tool_use, advisor_tool_result]",
    );
    expect(conversation.usage.byRole.advisor.costUsd).toBeGreaterThan(0);
  });

  test("a request that tries another way, as soon as the endpoint takes it", async () => {
    const { open, store } = durable([], undefined, { knowsAdvisor: false });
    await (await open()).send("Go.");
    const { usage } = await open({ store: await cutAfter(store, "quirk") });
    expect(usage.estimatedUsd).toBeGreaterThan(0);
  });

  test("each entry once", async () => {
    const { open, store } = durable([]);
    const conversation = await open();
    for (let turn = 0; turn < 5; turn++) await conversation.send(`Turn ${turn}.`);
    expect(entriesIn(await store.read("chat"))).toEqual(conversation.transcript);
  });

  test("no API key or MCP token, even one that an error quotes", async () => {
    const { open, store, simulator } = durable([
      consult(),
      stop(),
      fail(401, { message: "bad key SECRET-key" }),
    ]);
    const conversation = await open({
      client: new Anthropic({ apiKey: "SECRET-key", fetch: simulator.fetch }),
      tools: [{ type: "mcp_toolset", mcp_server_name: "docs" }],
      params: {
        betas: ["mcp-client-2025-11-20"],
        mcp_servers: [
          { type: "url", name: "docs", url: "https://mcp.example", authorization_token: "SECRET-mcp" },
        ],
      },
    });
    await conversation.send("Go.");
    await expect(conversation.send("Again.")).rejects.toThrow("SECRET-key");

    expect(JSON.stringify(simulator.requests[0].body)).toContain("SECRET-mcp");
    expect((await store.read("chat")).join()).not.toContain("SECRET");
  });
});

describe("a tool that started and has no stored result", () => {
  async function crashed() {
    const run = durable([callTool("read"), say("Done.")]);
    await (await run.open()).send("Go.");
    return { ...run, store: await cutAfter(run.store, "toolsStarted") };
  }

  test("is answered as interrupted", async () => {
    const { open, store, ran } = await crashed();
    const conversation = await open({ store });
    await conversation.resume();
    expect(ran).toHaveLength(1);
    expect(conversation.messages[2].content).toMatchObject([
      { is_error: true, content: expect.stringContaining("interrupted") },
    ]);
  });

  test("runs again if it is declared safe to repeat", async () => {
    const { open, store, ran } = await crashed();
    const conversation = await open({ store, repeatableTools: ["read"] });
    await conversation.resume();
    expect(ran).toEqual([ran[0], ran[0]]);
    expect(conversation.messages[2].content).toMatchObject([{ content: "contents" }]);
  });
});

describe("a reopened conversation", () => {
  test("keeps its cap", async () => {
    const { open, simulator } = durable([consult(), stop(), consult(), say("Alone.")]);
    const advisor = { model: CHECKING.advisor, maxCalls: 1 };
    await (await open({ advisor })).send("First.");
    const conversation = await open({ advisor });
    expect(conversation.state.advisor).toBe("capReached");
    expect(await conversation.send("Second.")).toMatchObject({ consults: [] });
    expect(simulator.refusals).toEqual([]);
  });

  test("keeps its spend against the budget", async () => {
    const { open, simulator } = durable([consult()]);
    const { usage } = await (await open()).send("First.");
    const result = await (await open({ budgetUsd: usage.costUsd })).send("Second.");
    expect(result).toMatchObject({ status: "limit_reached", limit: "budgetUsd" });
    expect(simulator.requests).toHaveLength(1);
  });

  test("stays with the advisor that it fell back to", async () => {
    const { open } = durable([consult("", { error: "model_not_found" }), stop(), consult()]);
    const advisor = { model: CHECKING.advisor, fallbacks: [CHECKING.fallback] };
    await (await open({ advisor })).send("First.");
    const conversation = await open({ advisor });
    expect(conversation.state.advisor).toBe("fallback");
    expect(await conversation.send("Second.")).toMatchObject({ consults: [{ model: CHECKING.fallback }] });
  });

  test("still awaits the answers to its calls", async () => {
    const { open } = durable([callTool("approve"), say("Thanks.")]);
    const tools = [manualTool("approve")];
    await (await open({ tools })).send("Go.");
    const conversation = await open({ tools });
    expect(conversation.state.turn).toBe("awaitingTools");
    const answers = conversation.toolCalls.map(({ id }) => ({ tool_use_id: id, content: "yes" }));
    expect(await conversation.submitToolResults(answers)).toMatchObject({ text: "Thanks." });
  });

  test("gives a finished turn's result again, without a request or a write", async () => {
    const { open, simulator, store } = durable([consult(), say("Done.")]);
    const result = await (await open()).send("Go.");
    const records = await store.read("chat");
    expect(await (await open()).resume()).toEqual(result);
    expect(simulator.requests).toHaveLength(1);
    expect(await store.read("chat")).toEqual(records);
  });

  test("takes `messages` only while it is new", async () => {
    const { open } = durable([]);
    const earlier = (content) => [
      { role: "user", content },
      { role: "assistant", content: "Noted." },
    ];
    await (await open({ messages: earlier("First.") })).send("Go.");
    const { messages } = await open({ messages: earlier("Other.") });
    expect(messages).toHaveLength(4);
    expect(messages[0].content).toBe("First.");
  });

  test.each([
    ["no tools", { tools: [] }],
    ["other tools", { tools: [tool("write")] }],
    ["another system prompt", { system: "Be brief." }],
    ["another model", { model: LENIENT.model, advisor: { model: LENIENT.advisor } }],
    ["another advisor", { advisor: { model: CHECKING.fallback } }],
    ["no advisor", { advisor: false }],
    ["a client-side advisor", { advisor: { model: CHECKING.advisor, mode: "client" } }],
  ])("with %s draws no refusal, though calls were pending", async (_, changes) => {
    const pending = [consult("Later.", { pending: true }), searchWeb("later", { pending: true })];
    for (const call of pending) {
      const { open, store, simulator } = durable([
        think("Hm."),
        consult(),
        think("So."),
        call,
        callTool("read"),
      ]);
      await (await open({ tools: [tool("read"), WEB_SEARCH] })).send("Go.");
      const conversation = await open({
        store: await cutAfter(store, "toolsStarted"),
        tools: [tool("read"), WEB_SEARCH],
        ...changes,
      });
      expect(await conversation.resume()).toMatchObject({ status: "completed" });
      expect(simulator.refusals).toEqual([]);
    }
  });
});

test.each([
  [{ store: undefined }, "store must be a store, such as fileStore(dir), but is missing."],
  [{ store: "./chats" }, 'store must be a store, such as fileStore(dir), but is "./chats".'],
  [{ id: "" }, 'id must be a string that is not empty, but is "".'],
])("opening with %j is refused", async (options, message) => {
  await expect(durable([]).open(options)).rejects.toMatchObject({ code: "invalid_option", message });
});

test("a new conversation has nothing to resume, and stays unstored", async () => {
  const { open, store } = durable([]);
  await expect((await open()).resume()).rejects.toMatchObject({ code: "nothing_to_resume" });
  expect(await store.list()).toEqual([]);
});
