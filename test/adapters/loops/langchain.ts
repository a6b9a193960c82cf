import { ChatAnthropic } from "@langchain/anthropic";
import { MemorySaver } from "@langchain/langgraph";
import { priceUsage } from "advisor-machine";
import { advisorReport, ChatAdvisor } from "advisor-machine/langchain";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { ADVISOR_BETA, adapterOptions, advisorTool, BROKEN_MESSAGES, type OpenLoop } from "./loop.ts";

/** Each makes LangChain call the model by another method. */
const RUNS = {
  invoke: (agent, input, config) => agent.invoke(input, config),
  async stream(agent, input, config) {
    for await (const _ of await agent.stream(input, { ...config, streamMode: "messages" }));
  },
  events: async (agent, input, config) =>
    (await agent.streamEvents(input, { ...config, version: "v3" })).output,
};

/** `createAgent`, with the history in a checkpointer. */
export function langchainLoop(run: keyof typeof RUNS): OpenLoop {
  return (setup) => {
    const { adapted, baseURL, fetch, model } = setup;
    const fields = {
      model,
      apiKey: "test",
      maxRetries: 0,
      clientOptions: { baseURL, fetch, logLevel: "off" },
    };
    const read = tool(setup.read, { name: "read", description: "read", schema: z.looseObject({}) });
    // Without the adapter, the advisor has to be forced in.
    const extras = { providerToolDefinition: advisorTool(setup) };
    const forced = tool(() => "", { name: "advisor", description: "advisor", schema: z.object({}), extras });
    const agent = createAgent({
      model: adapted
        ? new ChatAdvisor({ ...fields, ...adapterOptions(setup) })
        : new ChatAnthropic({ ...fields, betas: [ADVISOR_BETA] }),
      tools: adapted ? [read] : [read, forced],
      checkpointer: new MemorySaver(),
    });
    if (!adapted) letAdvisorThrough(agent.options.model);
    const configurable = { thread_id: "thread" };
    let earlier = setup.broken ? BROKEN_MESSAGES : [];
    let replies = [];
    return {
      async send(question, signal) {
        const messages = [...earlier, { role: "user", content: question }];
        earlier = [];
        await RUNS[run](agent, { messages }, { configurable, signal });
        const all = (await agent.graph.getState({ configurable })).values.messages;
        const isReply = (message) => message.type === "ai";
        replies = all.filter(isReply);
        const turn = all.slice(all.findLastIndex((message) => message.type === "human"));
        return turn.map((message) => (isReply(message) ? message.text : "")).join("");
      },
      costUsd: () =>
        adapted
          ? advisorReport(replies.at(-1)).total.costUsd
          : replies.reduce(
              (sum, { response_metadata: { usage } }) => sum + priceUsage({ model, usage }).costUsd,
              0,
            ),
    };
  };
}

/** `ChatAnthropic` formats bound tools a second time, and then refuses the advisor's type. */
function letAdvisorThrough(model) {
  const format = model.formatStructuredToolToAnthropic.bind(model);
  model.formatStructuredToolToAnthropic = (tools, fields) =>
    tools?.flatMap((found) => (found.type === "advisor_20260301" ? found : format([found], fields)));
}
