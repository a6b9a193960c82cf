/** Each framework's loop, alone or with its adapter. A loop runs one conversation and returns its last text. */
import { z } from "zod";
import { load } from "./library.js";
import { ADVISOR, EXECUTOR, LENGTHS, prose } from "./loads.js";

const system = prose(LENGTHS.system);
const messages = [{ role: "user", content: "Add graceful shutdown to the worker pool." }];
const advisor = { model: ADVISOR };
const advisorTool = { type: "advisor_20260301", name: "advisor", model: ADVISOR };
const betas = ["advisor-tool-2026-03-01"];
const schema = z.object({ path: z.string() });
const read = ({ path }) => `${path}\n${prose(LENGTHS.result)}`;

async function aiSdk(baseURL, adapted, stream) {
  const { generateText, stepCountIs, streamText, tool } = await import("ai");
  const { createAnthropic } = await import("@ai-sdk/anthropic");
  const { advisorModel } = await load("adapters/ai-sdk");
  const provider = { apiKey: "test", baseURL: `${baseURL}/v1` };
  const anthropic = createAnthropic(provider);
  const tools = { read: tool({ inputSchema: schema, execute: read }) };
  const settings = adapted
    ? { model: advisorModel(EXECUTOR, { advisor, provider }), tools }
    : { model: anthropic(EXECUTOR), tools: { ...tools, advisor: anthropic.tools.advisor_20260301(advisor) } };
  return async () => {
    const options = { ...settings, system, messages, stopWhen: stepCountIs(1000) };
    if (!stream) return (await generateText(options)).text;
    const result = streamText(options);
    for await (const _ of result.textStream);
    return result.text;
  };
}

async function langchain(baseURL, adapted, stream) {
  const { createAgent, tool } = await import("langchain");
  const { ChatAnthropic } = await import("@langchain/anthropic");
  const { MemorySaver } = await import("@langchain/langgraph");
  const { ChatAdvisor } = await load("adapters/langchain");
  /** Sends the advisor tool, which `ChatAnthropic` would refuse. */
  class Forced extends ChatAnthropic {
    invocationParams(options) {
      const params = super.invocationParams(options);
      return { ...params, tools: [...(params.tools ?? []), advisorTool] };
    }
  }
  const fields = { model: EXECUTOR, apiKey: "test", clientOptions: { baseURL } };
  const model = adapted ? new ChatAdvisor({ ...fields, advisor }) : new Forced({ ...fields, betas });
  const checkpointer = new MemorySaver();
  const tools = [tool(read, { name: "read", description: "Reads a file.", schema })];
  const agent = createAgent({ model, tools, systemPrompt: system, checkpointer });
  return async () => {
    const config = { configurable: { thread_id: crypto.randomUUID() }, recursionLimit: 1000 };
    let state;
    if (stream) {
      const parts = await agent.stream({ messages }, { ...config, streamMode: ["messages", "values"] });
      for await (const [mode, value] of parts) if (mode === "values") state = value;
    } else {
      state = await agent.invoke({ messages }, config);
    }
    await checkpointer.deleteThread(config.configurable.thread_id);
    return state.messages.at(-1).text;
  };
}

async function runner(baseURL, adapted, stream) {
  const { default: Anthropic } = await import("@anthropic-ai/sdk");
  const { betaZodTool } = await import("@anthropic-ai/sdk/helpers/beta/zod");
  const { createAdvisorFetch } = await load("adapters/fetch");
  const client = new Anthropic({
    apiKey: "test",
    baseURL,
    fetch: adapted ? createAdvisorFetch() : undefined,
  });
  const tools = [
    betaZodTool({ name: "read", description: "Reads a file.", inputSchema: schema, run: read }),
    advisorTool,
  ];
  return async () => {
    const params = {
      model: EXECUTOR,
      max_tokens: 16_000,
      system,
      messages,
      tools,
      betas,
      stream,
      thread: false,
    };
    let message;
    for await (const item of client.beta.messages.toolRunner(params))
      message = stream ? await item.finalMessage() : item;
    return message.content.at(-1).text;
  };
}

export const LOOPS = {
  "AI SDK `streamText`": (url, adapted) => aiSdk(url, adapted, true),
  "AI SDK `generateText`": (url, adapted) => aiSdk(url, adapted, false),
  "LangChain `stream`": (url, adapted) => langchain(url, adapted, true),
  "LangChain `invoke`": (url, adapted) => langchain(url, adapted, false),
  "SDK runner, streamed": (url, adapted) => runner(url, adapted, true),
  "SDK runner": (url, adapted) => runner(url, adapted, false),
};
