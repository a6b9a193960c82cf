/** `createAgent` with an advisor whose cap and spend live in the checkpointer. It needs no API key. */
import { MemorySaver } from "@langchain/langgraph";
import { advisorReport, ChatAdvisor } from "advisor-machine/langchain";
import { callTool, consult, createSimulator, say } from "advisor-machine/testing";
import { createAgent, tool } from "langchain";
import { z } from "zod";

const simulator = createSimulator({
  script: ({ step }) =>
    step === 0
      ? [consult("Read the pool first."), callTool("read", { path: "pool.go" })]
      : [say("It is done.")],
});

const model = new ChatAdvisor({
  model: "claude-sonnet-5-5",
  advisor: { model: "claude-opus-5-5", maxCalls: 1 },
  budgetUsd: 2,
  // Leave these two out to reach the API.
  apiKey: "test",
  clientOptions: { fetch: simulator.fetch },
});

const read = tool(({ path }) => `// ${path}\npackage pool`, {
  name: "read",
  description: "Reads a file.",
  schema: z.object({ path: z.string() }),
});

const agent = createAgent({ model, tools: [read], checkpointer: new MemorySaver() });
for (const content of ["Add graceful shutdown.", "Now add a limit."]) {
  const { messages } = await agent.invoke(
    { messages: [{ role: "user", content }] },
    { configurable: { thread_id: "pool" } },
  );
  const reports = messages.flatMap((message) => advisorReport(message) ?? []);
  const consults = reports.flatMap((report) => report.consults).length;
  console.log(
    `${messages.at(-1)?.text} Consults: ${consults}. Cost: $${reports.at(-1)?.total.costUsd?.toFixed(4)}.`,
  );
}
