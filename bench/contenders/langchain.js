import { ChatAnthropic } from "@langchain/anthropic";
import { createAgent, tool } from "langchain";
import { ADVISOR_BETA, ADVISOR_TOOL, EXECUTOR, FILE_TOOL, MAX_TOKENS, SYSTEM } from "../task.js";

export async function connect(url, { adapted }) {
  const Model = adapted ? (await import("advisor-machine/langchain")).ChatAdvisor : ChatAnthropic;
  const model = new Model({
    apiKey: "bench",
    anthropicApiUrl: url,
    model: EXECUTOR,
    maxTokens: MAX_TOKENS,
    betas: [ADVISOR_BETA],
    // LangChain refuses the advisor as a tool, so its definition goes in raw.
    invocationKwargs: { tools: [FILE_TOOL, ADVISOR_TOOL] },
  });
  const { name, description, input_schema: schema } = FILE_TOOL;
  const file = tool((input, { context }) => context.runTool(input), { name, description, schema });
  const agent = createAgent({ model, systemPrompt: SYSTEM, tools: [file] });

  return async ({ load, prompts: [prompt], onText, runTool }) => {
    const stream = await agent.stream(
      { messages: [{ role: "user", content: prompt }] },
      { streamMode: ["messages", "values"], recursionLimit: 2 * load.steps + 2, context: { runTool } },
    );
    let state;
    for await (const [mode, chunk] of stream) {
      if (mode === "values") state = chunk;
      else if (chunk[0].type === "ai") onText(chunk[0].text);
    }
    return state;
  };
}
