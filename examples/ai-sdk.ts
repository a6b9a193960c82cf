/** `streamText` with an advisor, a budget and a fallback. It needs no API key. */
import { advisorModel, advisorReport } from "advisor-machine/ai-sdk";
import { callTool, consult, createSimulator, say } from "advisor-machine/testing";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const simulator = createSimulator({
  script: [
    consult("Read the pool first."),
    say("I will read the pool.\n"),
    callTool("read", { path: "pool.go" }),
    say("The pool must drain its queue before it closes.\n"),
  ],
});

const model = advisorModel("claude-sonnet-5-5", {
  advisor: { model: "claude-opus-5-5", maxCalls: 3, fallbacks: ["claude-fable-5-2"] },
  budgetUsd: 2,
  provider: { apiKey: "test", fetch: simulator.fetch }, // Leave this out to reach the API.
});

const read = tool({
  description: "Reads a file.",
  inputSchema: z.object({ path: z.string() }),
  execute: ({ path }) => `// ${path}\npackage pool`,
});

const result = streamText({
  model,
  tools: { read },
  stopWhen: stepCountIs(20),
  prompt: "Add graceful shutdown.",
});
for await (const part of result.fullStream) {
  if (part.type === "text-delta") process.stdout.write(part.text);
  if (part.type === "tool-call") console.log(`[${part.toolName}]`);
  if (part.type === "finish-step") console.log(`[$${advisorReport(part)?.total.costUsd?.toFixed(4)} so far]`);
  if (part.type === "error") throw part.error;
}
