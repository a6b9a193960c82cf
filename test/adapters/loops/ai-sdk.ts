import { priceUsage } from "advisor-machine";
import { z } from "zod";
import type { AiVersion } from "./ai-versions.ts";
import { adapterOptions, BROKEN_CALL, BROKEN_QUESTION, type OpenLoop, type Setup, stored } from "./loop.ts";

const BROKEN_UI_MESSAGES = [
  { id: "1", role: "user", parts: [{ type: "text", text: BROKEN_QUESTION }] },
  {
    id: "2",
    role: "assistant",
    parts: [
      { type: "text", text: "Let me ask." },
      {
        type: "tool-advisor",
        toolCallId: BROKEN_CALL.id,
        state: "input-available",
        input: {},
        providerExecuted: true,
      },
    ],
  },
];

function prepare({ ai, anthropic, adapter }: AiVersion, setup: Setup) {
  const { adapted, advisor, model } = setup;
  const settings = { apiKey: "test", baseURL: `${setup.baseURL}/v1`, fetch: setup.fetch };
  const provider = anthropic.createAnthropic(settings);
  const read = ai.tool({ inputSchema: z.looseObject({}), execute: async (input) => setup.read(input) });
  let costUsd = 0;
  return {
    settings: {
      model: adapted
        ? adapter.advisorModel(model, { ...adapterOptions(setup), provider: settings })
        : provider(model),
      tools: adapted
        ? { read }
        : {
            read,
            advisor: provider.tools.advisor_20260301({ model: advisor.model, maxUses: advisor.maxCalls }),
          },
      stopWhen: ai.stepCountIs(50),
      maxRetries: 0,
      onStepFinish(step) {
        const usage = step.providerMetadata?.anthropic?.usage;
        if (adapted) costUsd = adapter.advisorReport(step)?.total.costUsd ?? costUsd;
        else if (usage) costUsd += priceUsage({ model, usage }).costUsd;
      },
    },
    costUsd: () => costUsd,
  };
}

/** `generateText`, or a `ToolLoopAgent`, with the response messages stored as JSON. */
export function generateLoop(version: AiVersion, asAgent = false): OpenLoop {
  const { ai } = version;
  return (setup) => {
    const { settings, costUsd } = prepare(version, setup);
    let messages = null;
    return {
      async send(question, abortSignal) {
        messages ??= await ai.convertToModelMessages(setup.broken ? BROKEN_UI_MESSAGES : []);
        messages.push({ role: "user", content: question });
        const result = await (asAgent
          ? new ai.ToolLoopAgent(settings).generate({ messages, abortSignal })
          : ai.generateText({ ...settings, messages, abortSignal }));
        messages.push(...stored(result.responseMessages ?? result.response.messages));
        return result.steps.map((step) => step.text).join("");
      },
      costUsd,
    };
  };
}

/** `streamText` behind the class that `useChat` wraps, with HTTP bodies in both directions. */
export function chatLoop(version: AiVersion): OpenLoop {
  const { ai } = version;
  return (setup) => {
    const { settings, costUsd } = prepare(version, setup);
    const chat = openChat(ai, setup.broken ? stored(BROKEN_UI_MESSAGES) : [], async (messages, abortSignal) =>
      ai.streamText({
        ...settings,
        messages: await ai.convertToModelMessages(messages, { tools: settings.tools }),
        abortSignal,
        onError() {},
      }),
    );
    return {
      async send(text, signal) {
        signal?.addEventListener("abort", () => chat.stop());
        await chat.sendMessage({ text });
        signal?.throwIfAborted();
        if (chat.error) throw chat.error;
        return chat.lastMessage.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
      },
      costUsd,
    };
  };
}

/** What `useChat` holds in the browser, wired to a route that calls `answer`. */
export function openChat(ai, messages, answer) {
  const route = async (_url, { body, signal }) => {
    const result = await answer(JSON.parse(body).messages, signal);
    return result.toUIMessageStreamResponse();
  };
  const state = {
    status: "ready",
    error: undefined,
    messages,
    snapshot: structuredClone,
    pushMessage: (message) => state.messages.push(message),
    popMessage: () => state.messages.pop(),
    replaceMessage: (index, message) => state.messages.splice(index, 1, structuredClone(message)),
  };
  return new (class extends ai.AbstractChat {})({
    state,
    transport: new ai.DefaultChatTransport({ fetch: route }),
  });
}
