import { createAnthropic } from "@ai-sdk/anthropic";
import { jsonSchema, stepCountIs, streamText, tool } from "ai";
import { ADVISOR, EXECUTOR, FILE_TOOL, MAX_TOKENS, SYSTEM } from "../task.js";

export async function connect(url, { adapted }) {
  const provider = { apiKey: "bench", baseURL: `${url}/v1` };
  const anthropic = createAnthropic(provider);
  const adapter = adapted && (await import("advisor-machine/ai-sdk"));
  const model = adapter ? adapter.advisorModel(EXECUTOR, { provider }) : anthropic(EXECUTOR);
  const inputSchema = jsonSchema(FILE_TOOL.input_schema);
  return async ({ load, prompts: [prompt], onText, runTool }) => {
    const result = streamText({
      model,
      maxOutputTokens: MAX_TOKENS,
      system: SYSTEM,
      prompt,
      tools: {
        file: tool({ description: FILE_TOOL.description, inputSchema, execute: runTool }),
        advisor: anthropic.tools.advisor_20260301({ model: ADVISOR }),
      },
      stopWhen: stepCountIs(load.steps + 1),
      // The documented setting for long loops; without it every request's body is kept.
      experimental_include: { requestBody: false },
    });
    for await (const part of result.fullStream) {
      if (part.type === "text-delta") onText(part.text);
      else if (part.type === "error") throw part.error;
    }
    return result;
  };
}
