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
  think,
} from "advisor-machine/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { blocksIn, CHECKING, outline } from "../support/harness.ts";
import { openChat } from "./loops/ai-sdk.ts";
import { AI_VERSIONS } from "./loops/ai-versions.ts";
import { CLOUDS } from "./loops/cloud.ts";
import { stored } from "./loops/loop.ts";

describe.each(AI_VERSIONS)(
  "$name",
  ({ ai, anthropic, adapter: { advisorModel, advisorReport }, specification }) => {
    function start(script, options = {}, more = {}) {
      const simulator = createSimulator({ script, deltaCharacters: 4 });
      const provider = { apiKey: "test", fetch: simulator.fetch };
      // A model for each request, as in a serverless route: all state has to travel in the messages.
      const settings = () => ({
        model: advisorModel(CHECKING.model, {
          provider,
          advisor: { model: CHECKING.advisor },
          retry: { baseDelayMs: 0 },
          ...options,
        }),
        tools: { read: ai.tool({ inputSchema: z.looseObject({}), execute: async () => "contents" }) },
        stopWhen: ai.stepCountIs(10),
        ...more,
      });
      const chat = openChat(ai, [], async (messages, abortSignal) =>
        ai.streamText({
          ...settings(),
          messages: await ai.convertToModelMessages(await ai.validateUIMessages({ messages })),
          abortSignal,
          onError() {},
        }),
      );
      return {
        simulator,
        chat,
        generate: (call) => ai.generateText({ ...settings(), ...call }),
        stream: (call) => ai.streamText({ ...settings(), onError() {}, ...call }),
        offers: () =>
          simulator.requests.map(({ body }) => body.tools?.find(({ name }) => name === "advisor")?.model),
      };
    }

    async function partsOf(result) {
      const parts = [];
      for await (const part of result.fullStream) parts.push(part);
      return parts;
    }

    const followUp = (result) => [
      { role: "user", content: "Go." },
      ...stored(result.responseMessages ?? result.response.messages),
      { role: "user", content: "More." },
    ];

    it("is a model of the installed provider's specification", () => {
      expect(advisorModel(CHECKING.model)).toMatchObject({
        specificationVersion: specification,
        modelId: CHECKING.model,
      });
    });

    it.each([false, true])(
      "streams in order, with the consult and the cost (raw chunks: %s)",
      async (raw) => {
        const { stream } = start([think("Plan it."), say("Let me ask."), consult(), say("Going on.")]);
        const parts = await partsOf(stream({ prompt: "Go.", includeRawChunks: raw }));
        const words = parts.map(({ type, text }) =>
          /^(text|reasoning)-(start|end)$|^tool-(call|result)$/.test(type) ? `<${type}>` : (text ?? ""),
        );
        expect(words.join("")).toBe(
          "<reasoning-start>Plan it.<reasoning-end><text-start>Let me ask.<text-end><tool-call><tool-result><text-start>Going on.<text-end>",
        );
        const { output } = parts.find(({ type }) => type === "tool-result");
        expect(output).toMatchObject({ model: CHECKING.advisor, variant: "redacted" });
        const report = advisorReport(parts.find(({ type }) => type === "finish-step"));
        expect(report).toMatchObject({ status: "completed", consults: [output] });
        expect(report.usage.byRole.advisor.costUsd).toBeGreaterThan(0);
      },
    );

    it("shows the consults of generateText as provider-executed calls", async () => {
      const { generate } = start([consult("", { error: "a_new_code" }), say("End.")]);
      const { toolResults, text, finishReason } = await generate({ prompt: "Go." });
      expect(toolResults).toMatchObject([
        { toolName: "advisor", providerExecuted: true, output: { errorCode: "a_new_code" } },
      ]);
      expect([text, finishReason]).toEqual(["End.", "stop"]);
    });

    it("leaves no consult spinning in the UI when its result comes a step later", async () => {
      const { chat } = start([consult("", { pending: true }), callTool("read"), say("End.")]);
      await chat.sendMessage({ text: "Go." });
      expect(chat.lastMessage.parts.filter(({ toolName }) => toolName === "advisor")).toMatchObject([
        { state: "output-available", output: { deferred: true } },
        { state: "output-available", output: { variant: "redacted" } },
      ]);
    });

    it("sends back a kind of block that the provider cannot read", async () => {
      const { chat, generate, simulator } = start(() => [block({ type: "hologram", beam: 1 }), say("End.")]);
      await chat.sendMessage({ text: "Go." });
      await chat.sendMessage({ text: "More." });
      await generate({ messages: followUp(await generate({ prompt: "Go." })) });
      expect([1, 3].map((place) => outline(simulator.requests[place].messages))).toEqual(
        Array(2).fill("U[text] A[hologram, text] U[text]"),
      );
    });

    it("keeps the provider's server tools and sources", async () => {
      const tools = { web_search: anthropic.anthropic.tools.webSearch_20250305() };
      const { stream } = start([searchWeb("pools"), say("Found.")], {}, { tools });
      expect(await stream({ prompt: "Go." }).sources).toMatchObject([{ url: "https://example.com/" }]);
    });

    it("keeps structured output", async () => {
      const { stream } = start([consult(), say('{"workers":4}')]);
      const output = ai.Output.object({ schema: z.object({ workers: z.number() }) });
      expect(await stream({ prompt: "Go.", output }).output).toEqual({ workers: 4 });
    });

    it("takes over the provider's advisor tool", async () => {
      const tools = { advisor: anthropic.anthropic.tools.advisor_20260301({ model: CHECKING.fallback }) };
      const { chat, offers } = start(() => [consult(), say("End.")], { advisor: { maxCalls: 1 } }, { tools });
      await chat.sendMessage({ text: "Go." });
      expect(chat.lastMessage.parts.filter(({ toolCallId }) => toolCallId)).toMatchObject([
        { state: "output-available" },
      ]);
      await chat.sendMessage({ text: "More." });
      expect([chat.error, offers()[0]]).toEqual([undefined, CHECKING.fallback]);
    });

    it("carries a fallback from turn to turn through UI messages", async () => {
      const failing = [consult("", { error: "overloaded" }), say("End.")];
      const { chat, offers } = start(() => failing, {
        advisor: { model: CHECKING.advisor, fallbacks: [CHECKING.fallback] },
      });
      for (let turn = 0; turn < 4; turn++) await chat.sendMessage({ text: "Go." });
      expect(offers()).toEqual([CHECKING.advisor, CHECKING.advisor, CHECKING.fallback, CHECKING.fallback]);
    });

    it("carries the spend, and sends nothing once the budget is spent", async () => {
      const { generate, stream, simulator } = start([consult(), say("End.")], { budgetUsd: 0.001 });
      const first = await generate({ prompt: "Go." });
      const second = await generate({ messages: followUp(first) });
      expect(advisorReport(second)).toMatchObject({
        status: "limit_reached",
        limit: "budgetUsd",
        total: { costUsd: advisorReport(first).total.costUsd },
      });
      expect([second.finishReason, second.rawFinishReason]).toEqual(["other", "budgetUsd"]);
      expect(await stream({ messages: followUp(first) }).rawFinishReason).toBe("budgetUsd");
      expect(simulator.requests).toHaveLength(1);
    });

    it("does not take a pause at maxResumes for the end of the turn", async () => {
      const { generate } = start(() => [say("More."), pause()], { maxResumes: 1 });
      expect(await generate({ prompt: "Go." })).toMatchObject({
        text: "More.More.",
        finishReason: "other",
        rawFinishReason: "maxResumes",
      });
    });

    it("keeps the advice, the cap and the spend of a stream that broke", async () => {
      const { chat, simulator, stream, offers } = start(
        [say("Asking."), consult(), say("Half"), breakStream("reset")],
        {
          advisor: { model: CHECKING.advisor, maxCalls: 1 },
        },
      );
      await chat.sendMessage({ text: "Go." });
      expect(chat.status).toBe("error");
      const messages = [
        ...(await ai.convertToModelMessages(chat.messages)),
        { role: "user", content: "More." },
      ];
      const { total, usage } = advisorReport({
        providerMetadata: await stream({ messages }).providerMetadata,
      });
      expect(outline(simulator.requests[1].messages)).toBe(
        "U[text] A[text, server_tool_use, advisor_tool_result, text] U[text]",
      );
      expect(offers()).toEqual([CHECKING.advisor, undefined]);
      expect(total.costUsd).toBeGreaterThan(usage.costUsd);
    });

    it("keeps the advice of a stream that the user stopped", async () => {
      const { chat, simulator } = start([consult(), say("And."), consult("", { delayMs: 60_000 })]);
      const sending = chat.sendMessage({ text: "Go." });
      await expect
        .poll(() => chat.lastMessage?.parts.filter(({ toolName }) => toolName).length, { timeout: 30_000 })
        .toBe(2);
      await chat.stop();
      await sending;
      await chat.sendMessage({ text: "More." });
      expect(outline(simulator.requests[1].messages)).toBe(
        "U[text] A[server_tool_use, advisor_tool_result, text] U[text]",
      );
    });

    it("fails with our error, which the AI SDK does not retry again", async () => {
      const { generate, stream, simulator } = start(() => [fail(529)], {
        retry: { maxAttempts: 2, baseDelayMs: 0 },
      });
      await expect(generate({ prompt: "Go." })).rejects.toMatchObject({
        code: "retries_exhausted",
        status: 529,
      });
      const { error } = (await partsOf(stream({ prompt: "Go." }))).find(({ type }) => type === "error");
      expect([error.code, simulator.requests.length]).toEqual(["retries_exhausted", 4]);
    });

    it("honours what the application changed in a message, and freezes none of it", async () => {
      const { generate, simulator } = start([
        say("The key is 1234."),
        consult(),
        callTool("read"),
        say("End."),
      ]);
      const messages = followUp(await generate({ prompt: "Go." }));
      const cacheControl = { type: "ephemeral" };
      Object.assign(messages[1].content[0], {
        text: "The key is hidden.",
        providerOptions: { anthropic: { cacheControl } },
      });
      const { request } = await generate({ messages, include: { requestBody: true } });
      const sent = simulator.requests.at(-1).messages;
      expect(JSON.stringify(sent)).not.toContain("1234");
      expect(sent[2].content).toMatchObject([{ type: "tool_result", content: "contents" }]);
      expect(JSON.stringify(request.body)).toContain("The key is hidden.");
      expect(sent[1].content).toMatchObject([
        { name: "advisor" },
        { type: "advisor_tool_result" },
        { text: "The key is hidden." },
        { name: "read", cache_control: cacheControl },
      ]);
      expect(Object.isFrozen(messages[1].content.at(-1).providerOptions.advisorMachine.blocks[1])).toBe(
        false,
      );
    });

    it("honours a change that is made in place, to a message that was sent before", async () => {
      const { generate, simulator } = start([callTool("read"), callTool("read"), say("End.")]);
      const messages = followUp(await generate({ prompt: "Go." }));
      await generate({ messages });
      messages[2].content[0].output.value = "hidden";
      await generate({ messages });
      const results = simulator.requests.slice(-2).map((request) => request.messages[2].content[0].content);
      expect(results).toEqual(["contents", "hidden"]);
    });

    it("goes on from a damaged record", async () => {
      const { generate, simulator } = start([consult(), say("End.")]);
      const messages = followUp(await generate({ prompt: "Go." }));
      messages[1].content.at(-1).providerOptions.advisorMachine.state = { calls: "many" };
      expect((await generate({ messages })).text).toBe("Done.");
      expect(blocksIn(simulator.requests[1].messages).map(({ text }) => text)).toEqual([
        "Go.",
        "End.",
        "More.",
      ]);
    });

    it.each(Object.keys(CLOUDS))("advises from the client side through the %s client", async (cloud) => {
      const simulator = createSimulator({
        script: [consult("Drain first."), say("End.")],
        knowsAdvisor: false,
      });
      const { connect, id } = CLOUDS[cloud];
      const client = connect({ baseURL: "http://127.0.0.1", fetch: simulator.fetch });
      const model = advisorModel(id(CHECKING.model), { client, advisor: { model: id(CHECKING.advisor) } });
      const result = ai.streamText({ model, prompt: "Go." });
      expect(await result.toolResults).toMatchObject([{ output: { text: "Drain first." } }]);
      expect(
        advisorReport({ providerMetadata: await result.providerMetadata }).total.costUsd,
      ).toBeGreaterThan(0);
    });

    it.each([
      [{ advisor: { model: "claude-opus-4-6" } }, "invalid_advisor_pair"],
      [{ client: {} }, "invalid_option"],
      [{ apiKey: "test" }, "invalid_option"],
    ])("refuses the options %j", (options, code) => {
      expect(() => advisorModel(CHECKING.model, options)).toThrow(expect.objectContaining({ code }));
    });
  },
);
