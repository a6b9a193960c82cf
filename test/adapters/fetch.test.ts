import Anthropic from "@anthropic-ai/sdk";
import { priceUsage } from "advisor-machine";
import { createAdvisorFetch } from "advisor-machine/fetch";
import {
  block,
  breakStream,
  callTool,
  consult,
  createSimulator,
  fail,
  pause,
  say,
  searchWeb,
  stop,
  think,
} from "advisor-machine/testing";
import { describe, expect, it } from "vitest";
import { CHECKING, LENIENT, manualTool, outline, tool } from "../support/harness.ts";

const URL = "http://simulator.invalid/v1/messages";
const QUESTION = { role: "user", content: "Add graceful shutdown." };
const BODY = { model: CHECKING.model, max_tokens: 4096, messages: [QUESTION], tools: [manualTool("read")] };

function start(script, options = {}, simulatorOptions = {}) {
  const simulator = createSimulator({ script, ...simulatorOptions });
  const events = [];
  const fetch = createAdvisorFetch({
    advisor: { model: CHECKING.advisor },
    fetch: simulator.fetch,
    retry: { baseDelayMs: 0 },
    onEvent: (event) => events.push(event),
    ...options,
  });
  const client = new Anthropic({ apiKey: "test", fetch, logLevel: "off" });
  return {
    simulator,
    fetch,
    client,
    eventsOf: (type) => events.filter((event) => event.type === type),
    post: (body, init = {}) =>
      fetch(URL, { method: "POST", body: JSON.stringify({ ...BODY, ...body }), ...init }),
    ask(stream, body = {}) {
      const params = { ...BODY, ...body };
      return stream
        ? client.beta.messages.stream(params).finalMessage()
        : client.beta.messages.create(params);
    },
  };
}

async function eventsIn(response) {
  const lines = (await response.text()).split("\n").filter((line) => line.startsWith("data: "));
  return lines.map((line) => JSON.parse(line.slice("data: ".length)));
}

const textIn = (events) => events.map(({ delta }) => delta?.text ?? "").join("");
const billOf = ({ requests }) =>
  requests.reduce(
    (sum, { body, usage }) => sum + (usage ? priceUsage({ model: body.model, usage }).costUsd : 0),
    0,
  );

describe.each([false, true])("with stream: %s", (stream) => {
  it("splices paused responses into one message, block for block, and merges their usage", async () => {
    const citation = {
      type: "web_search_result_location",
      url: "https://example.com/",
      title: "A",
      cited_text: "B",
      encrypted_index: "c",
    };
    const { ask, simulator, eventsOf } = start([
      think("Plan."),
      think("", { redacted: true }),
      say("One."),
      consult("First.", { pending: true }),
      searchWeb("pools"),
      block({ type: "text", text: "Two.", citations: [citation] }),
      block({ type: "hologram", beam: [1] }),
      pause(),
      callTool("read", { path: "a" }),
    ]);
    const message = JSON.parse(JSON.stringify(await ask(stream)));
    expect(message.content).toEqual(simulator.requests.flatMap(({ response }) => response.content));
    expect(message.stop_reason).toBe("tool_use");
    expect(priceUsage(message).costUsd).toBeCloseTo(billOf(simulator), 10);
    expect(message.usage.output_tokens).toBe(
      simulator.requests.reduce((sum, { usage }) => sum + usage.output_tokens, 0),
    );
    expect(eventsOf("resume").map(({ count }) => count)).toEqual([1, 2]);
  });

  it("gives a single response as the API did", async () => {
    const { ask, simulator } = start([say("One."), consult(), say("Two.")]);
    const { id, content, usage } = await ask(stream);
    const { response } = simulator.requests[0];
    expect({ id, content, iterations: usage.iterations }).toEqual({
      id: response.id,
      content: response.content,
      iterations: response.usage.iterations,
    });
  });

  it("hides a retry before any output, and one after advice, which it does not buy again", async () => {
    const { ask, simulator, eventsOf } = start([
      fail(529),
      say("Asking."),
      consult(),
      callTool("read"),
      breakStream("reset"),
      say("End."),
    ]);
    const message = await ask(stream);
    expect(outline([message])).toBe("A[text, server_tool_use, advisor_tool_result, text]");
    expect(eventsOf("retry").map(({ reason }) => reason)).toEqual(["overloaded", "broken_stream"]);
    expect(priceUsage(message).costUsd).toBeCloseTo(eventsOf("usage").at(-1).total.costUsd, 10);
    expect(simulator.refusals).toEqual([]);
  });

  it("hands over the API's own refusal, and the SDK does not retry on top of our retries", async () => {
    const { ask, simulator } = start(() => [fail(529, { message: "Busy." })], {
      retry: { maxAttempts: 2, baseDelayMs: 0 },
    });
    await expect(ask(stream)).rejects.toMatchObject({ status: 529, apiMessage: "Busy." });
    expect(simulator.requests).toHaveLength(2);
  });

  it("reports a connection that keeps failing as a 502", async () => {
    const { ask } = start(() => [fail("connection")]);
    await expect(ask(stream)).rejects.toMatchObject({ status: 502, errorCode: "retries_exhausted" });
  });

  it("withholds a call whose input is not JSON", async () => {
    const simulator = createSimulator({ script: [say("Reading."), callTool("read", { path: "a" })] });
    const garble = async (url, init) =>
      new Response((await (await simulator.fetch(url, init)).text()).replace('\\"a\\"}', '\\"a'));
    const message = await start([], { fetch: garble }).ask(stream);
    expect([outline([message]), message.stop_reason]).toEqual(["A[text]", "max_tokens"]);
  });

  it("leaves a call of an unknown tool to the host", async () => {
    const { ask, simulator } = start([
      block({ type: "tool_use", id: "toolu_1", name: "write", input: {} }),
      stop("tool_use"),
    ]);
    expect((await ask(stream)).content).toMatchObject([{ name: "write" }]);
    expect(simulator.requests).toHaveLength(1);
  });

  it("serves a gateway that answers with the whole message", async () => {
    const simulator = createSimulator({ script: [say("One."), consult("", { pending: true }), say("Two.")] });
    const whole = (url, init) =>
      simulator.fetch(url, { ...init, body: init.body.replace('"stream":true', '"stream":false') });
    const message = await start([], { fetch: whole }).ask(stream);
    expect(outline([message])).toBe("A[text, server_tool_use, advisor_tool_result, text]");
  });

  it("shows a client-side consult as the server's pair, and needs no second refusal after it", async () => {
    const script = [callTool("read"), consult("Drain first.", { pending: true })];
    const { ask, simulator, eventsOf } = start(script, {}, { knowsAdvisor: false });
    const { content, usage } = await ask(stream);
    expect(outline([{ role: "assistant", content }])).toBe(
      "A[server_tool_use, advisor_tool_result, tool_use]",
    );
    expect(content[1].content).toEqual({ type: "advisor_result", text: "Drain first." });
    expect(usage.iterations.map(({ type }) => type)).toEqual(["message", "advisor_message"]);

    const answer = {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: content[2].id, content: "a" }],
    };
    await ask(stream, { messages: [QUESTION, { role: "assistant", content }, answer] });
    expect([simulator.refusals.length, eventsOf("mode").length]).toEqual([1, 1]);
    expect(JSON.stringify(simulator.requests.at(-1).messages)).toContain("Drain first.");
  });

  it("says what to do where server mode meets an endpoint without the tool", async () => {
    const { ask } = start(
      [],
      { advisor: { model: CHECKING.advisor, mode: "server" } },
      { knowsAdvisor: false },
    );
    await expect(ask(stream)).rejects.toMatchObject({
      status: 400,
      message: expect.stringContaining("advisor"),
    });
  });
});

describe("a streamed response", () => {
  it("has one start, blocks in order and one end", async () => {
    const { post } = start([
      say("One."),
      consult("", { pending: true }),
      say("Two."),
      pause(),
      say("Three."),
    ]);
    const response = await post({ stream: true });
    expect(response.headers.get("request-id")).toMatch(/^req_/);
    const events = (await eventsIn(response)).filter(({ type }) => !/ping|block_delta/.test(type));
    expect(events.map(({ type, index }) => index ?? type)).toEqual([
      "message_start",
      0,
      0,
      1,
      1,
      2,
      2,
      3,
      3,
      4,
      4,
      "message_delta",
      "message_stop",
    ]);
  });

  it.each([
    ["end", "api_error"],
    ["error", "overloaded_error"],
  ])(
    "ends in an error event if it breaks (%s) after text was shown, and repeats nothing",
    async (kind, type) => {
      const { post, simulator } = start([say("Half an answ"), breakStream(kind)]);
      const events = await eventsIn(await post({ stream: true }));
      expect(textIn(events)).toBe("Half an answ");
      expect(events.at(-1)).toMatchObject({
        type: "error",
        error: { type, details: { error_code: "output_interrupted" } },
      });
      expect(simulator.requests).toHaveLength(1);
    },
  );

  it("keeps the code of an error that no retry would have cured", async () => {
    const { post } = start([say("Half"), breakStream("error", { errorType: "permission_error" })]);
    const { error } = (await eventsIn(await post({ stream: true }))).at(-1);
    expect(error).toMatchObject({ type: "permission_error", details: { error_code: "permission" } });
  });

  it.each([1, 7, 100_000])("is the same text when the API's bytes come %i at a time", async (chunkBytes) => {
    const script = [think("Plan the 🏊 pool, then drain it."), say("Drain the 🏊 pool, and then close it.")];
    const { ask, simulator } = start(script, {}, { chunkBytes });
    const { content } = JSON.parse(JSON.stringify(await ask(true)));
    expect(content).toEqual(simulator.requests[0].response.content);
  });

  it("shows life while it holds a long call back", async () => {
    const { post } = start([say("Writing."), callTool("read", { body: "x".repeat(4000) })]);
    const types = (await eventsIn(await post({ stream: true }))).map(({ type }) => type);
    expect(types.filter((type) => type === "ping").length).toBeGreaterThanOrEqual(3);
  });

  it("stops the request when the host stops reading, or aborts", async () => {
    const signals = [];
    const simulator = createSimulator({ script: () => [say("Asking."), consult("", { delayMs: 60_000 })] });
    const { post } = start([], {
      fetch: (url, init) => signals.push(init.signal) && simulator.fetch(url, init),
    });
    await (await post({ stream: true })).body.cancel();
    const controller = new AbortController();
    const response = await post({ stream: true }, { signal: controller.signal });
    controller.abort(new Error("Left."));
    await expect(response.text()).rejects.toThrow("Left.");
    await expect(post({}, { signal: controller.signal })).rejects.toThrow("Left.");
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
  });
});

describe("the request", () => {
  it("gains the tool and its header, and is otherwise the host's", async () => {
    const { ask, simulator } = start([]);
    const own = {
      system: "Be brief.",
      metadata: { user_id: "u" },
      cache_control: { type: "ephemeral", ttl: "1h" },
    };
    await ask(false, { ...own, betas: ["context-management-2025-06-27"] });
    const [{ body, betas }] = simulator.requests;
    const advisor = { type: "advisor_20260301", name: "advisor", model: CHECKING.advisor, max_tokens: 2048 };
    expect(body).toEqual({ ...BODY, ...own, stream: true, tools: [...BODY.tools, advisor] });
    expect(betas).toEqual(["context-management-2025-06-27", "advisor-tool-2026-03-01"]);
  });

  it.each([
    [undefined, { model: LENIENT.advisor, max_uses: 3, max_tokens: 4096 }],
    [
      { model: CHECKING.advisor, maxCalls: 2 },
      { model: CHECKING.advisor, max_uses: 2, max_tokens: 4096 },
    ],
    [false, undefined],
  ])("has the host's advisor tool taken over by %j", async (advisor, offer) => {
    const cache_control = { type: "ephemeral" };
    const kind = { type: "advisor_20260301", name: "advisor" };
    const declared = { ...kind, model: LENIENT.advisor, max_uses: 3, max_tokens: 4096, cache_control };
    const { ask, simulator } = start([], { advisor });
    await ask(false, { model: LENIENT.model, tools: [...BODY.tools, declared] });
    expect(simulator.requests[0].body.tools).toEqual([
      { ...BODY.tools[0], cache_control },
      ...(offer ? [{ ...kind, ...offer }] : []),
    ]);
  });

  it("has calls that it left open answered with an error", async () => {
    const { ask, simulator } = start([]);
    const call = { type: "tool_use", id: "toolu_1", name: "read", input: {} };
    await ask(false, { messages: [QUESTION, { role: "assistant", content: [call] }] });
    expect(simulator.requests[0].messages.at(-1).content).toMatchObject([
      { tool_use_id: "toolu_1", is_error: true },
    ]);
  });

  it.each([
    [{ resumption: { type: "enabled" } }, "resumption"],
    [{ tools: [manualTool("advisor")] }, "named advisor"],
    [{ model: "claude-fable-5-2" }, "cannot advise claude-fable-5-2"],
    [{ thread: { type: "create" } }, "thread_unsupported_request"],
  ])("is refused with %j", async (body, words) => {
    const { post, simulator } = start([]);
    const response = await post(body);
    expect([response.status, await response.text(), simulator.requests]).toEqual([
      400,
      expect.stringContaining(words),
      [],
    ]);
  });

  it("may be a Request, or have a body of bytes or a stream", async () => {
    const { fetch, simulator } = start([]);
    const text = JSON.stringify(BODY);
    await fetch(new Request(`${URL}?beta=true`, { method: "POST", body: text }));
    await fetch(new globalThis.URL(URL), { method: "post", body: new TextEncoder().encode(text) });
    await fetch(URL, { method: "POST", body: new Response(text).body });
    expect(simulator.requests.map(({ body }) => body.tools.length)).toEqual([2, 2, 2]);
  });

  it.each([
    [`${URL}/count_tokens`, "POST", JSON.stringify(BODY)],
    [`${URL}/batches`, "POST", JSON.stringify(BODY)],
    ["http://simulator.invalid/v1/models?next=/messages", "POST", JSON.stringify(BODY)],
    [URL, "GET", undefined],
    [URL, "POST", "not JSON"],
    [URL, "POST", "null"],
    [URL, "POST", JSON.stringify({ ...BODY, messages: [{ role: "robot" }] })],
    [URL, "POST", JSON.stringify({ ...BODY, tools: "none" })],
  ])("passes through untouched: %s %s %s", async (url, method, body) => {
    const answer = new Response("theirs");
    const sent = [];
    const init = { method, body };
    const { fetch } = start([], { fetch: async (...args) => sent.push(args) && answer });
    expect(await fetch(url, init)).toBe(answer);
    expect(sent).toHaveLength(1);
    expect(sent[0][0]).toBe(url);
    expect(sent[0][1]).toBe(init);
  });

  it("for on-demand compaction only gains the header that its advice needs", async () => {
    const sent = [];
    const { post } = start([], { fetch: async (_, init) => sent.push(init) && new Response("") });
    const result = { type: "advisor_tool_result", tool_use_id: "srvtoolu_1", content: {} };
    const body = { compaction: { type: "summarize" }, messages: [{ role: "assistant", content: [result] }] };
    await post(body);
    expect(JSON.parse(sent[0].body)).toEqual({ ...BODY, ...body });
    expect(sent[0].headers.get("anthropic-beta")).toBe("advisor-tool-2026-03-01");
  });
});

describe("limits", () => {
  it("hands a pause back at maxResumes, and refuses the host that resumes it", async () => {
    const { client, simulator } = start(() => [say("More."), pause()], { maxResumes: 2 });
    const runner = client.beta.messages.toolRunner({ ...BODY, tools: [tool("read")] });
    await expect(runner.runUntilDone()).rejects.toMatchObject({ errorCode: "limit_reached" });
    expect(outline(runner.params.messages)).toBe("U[text] A[text, text, text]");
    expect(simulator.requests).toHaveLength(3);
  });

  it("does not hand back an empty pause, which a host would resume for ever", async () => {
    const { ask } = start(() => [pause()], { maxResumes: 2 });
    await expect(ask(true)).rejects.toThrow("maxResumes");
  });

  it("resumes a pause that was stored without the adapter", async () => {
    const { ask } = start([]);
    const call = { type: "server_tool_use", id: "srvtoolu_1", name: "advisor", input: {} };
    const message = await ask(true, { messages: [QUESTION, { role: "assistant", content: [call] }] });
    expect(outline([message])).toBe("A[advisor_tool_result, text]");
  });

  it("fails the request with onError: fail", async () => {
    const { ask } = start([consult("", { error: "overloaded" })], {
      advisor: { model: CHECKING.advisor, onError: "fail" },
    });
    await expect(ask(false)).rejects.toMatchObject({
      errorCode: "advisor_failed",
      apiMessage: expect.stringContaining("Send the request again."),
    });
  });

  it("asks again with onError: retry, and adds no message to do so", async () => {
    const script = [consult("", { error: "overloaded" }), stop("end_turn"), consult(), say("End.")];
    const { ask, simulator } = start(script, { advisor: { model: CHECKING.advisor, onError: "retry" } });
    expect(outline([await ask(true)])).toBe("A[server_tool_use, advisor_tool_result, text]");
    expect(simulator.requests.map(({ messages }) => messages)).toEqual([[QUESTION], [QUESTION]]);
  });

  it("adds no message where the endpoint will not go on from advice", async () => {
    const { ask, simulator } = start(
      [consult(), say("Half"), breakStream("end")],
      {},
      { acceptsTrailingResult: false },
    );
    await expect(ask(false)).rejects.toMatchObject({
      status: 400,
      apiMessage: expect.stringContaining("prefill"),
    });
    expect(simulator.requests.map(({ messages }) => messages.length)).toEqual([1, 2]);
  });

  it("leaves a prefill for the API to judge", async () => {
    const { ask, simulator } = start([]);
    const messages = [QUESTION, { role: "assistant", content: "The plan: " }];
    await expect(ask(false, { messages })).rejects.toMatchObject({ status: 400 });
    expect(simulator.requests.map((request) => request.messages)).toEqual([messages]);
  });

  it("keeps the caps and the events of conversations apart on one instance", async () => {
    const consults = new Map();
    const { ask, simulator } = start(({ userText }) => [consult(), say(userText)], {
      advisor: { model: CHECKING.advisor, maxCalls: 2 },
      onEvent({ type }, { metadata: { user_id: id } }) {
        if (type === "consultFinished") consults.set(id, (consults.get(id) ?? 0) + 1);
      },
    });
    const converse = async (_, id) => {
      const messages = [];
      for (let turn = 0; turn < 4; turn++) {
        messages.push({ role: "user", content: `${id}.${turn}` });
        const { content } = await ask(id % 2 === 0, { messages, metadata: { user_id: `${id}` } });
        expect(content.at(-1).text).toBe(`${id}.${turn}`);
        messages.push({ role: "assistant", content });
      }
    };
    await Promise.all(Array.from({ length: 8 }, converse));
    expect([...consults.values()]).toEqual(Array(8).fill(2));
    expect(simulator.refusals).toEqual([]);
  });
});

it.each([
  [{ budgetUsd: 1 }, "budgetUsd needs memory"],
  [
    { advisor: { model: CHECKING.advisor, fallbacks: [CHECKING.fallback] } },
    "advisor.fallbacks needs memory",
  ],
  [{ advisor: { model: CHECKING.advisor, guidance: true } }, "advisor.guidance"],
  [{ advisor: { maxCalls: -1 } }, "advisor.maxCalls"],
  [{ advisor: "opus" }, "advisor must be an object"],
  [{ fetch: 1 }, "fetch must be a function"],
  [{ onEvent: 1 }, "onEvent must be a function"],
  [{ thread: true }, "no option thread"],
])("refuses the options %j", (options, words) => {
  expect(() => createAdvisorFetch(options)).toThrow(
    expect.objectContaining({ code: "invalid_option", message: expect.stringContaining(words) }),
  );
});
