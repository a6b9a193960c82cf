/** The SDK's own tool runner, with an advisor, a cap and resumed pauses from one `fetch`. It needs no API key. */
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { createAdvisorFetch } from "advisor-machine/fetch";
import { callTool, consult, createSimulator, fail, say } from "advisor-machine/testing";

const simulator = createSimulator({
  script: [
    fail(529),
    consult("Read the pool first.", { pending: true }),
    say("I will read the pool."),
    callTool("read", { path: "pool.go" }),
    say("The pool must drain its queue before it closes."),
  ],
});

const client = new Anthropic({
  apiKey: "test",
  fetch: createAdvisorFetch({
    advisor: { model: "claude-opus-5-5", maxCalls: 3 },
    fetch: simulator.fetch, // Leave this out to reach the API.
    onEvent(event) {
      if (event.type === "retry") console.log(`retry: ${event.reason}`);
      if (event.type === "consultFinished") console.log(`consulted ${event.consult.model}`);
      if (event.type === "turnEnded") console.log(`cost: $${event.result.usage.costUsd?.toFixed(4)}`);
    },
  }),
});

const read = betaTool({
  name: "read",
  description: "Reads a file.",
  inputSchema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
  run: ({ path }) => `// ${path}\npackage pool`,
});

const message = await client.beta.messages.toolRunner({
  model: "claude-sonnet-5-5",
  max_tokens: 4096,
  thread: false,
  tools: [read],
  messages: [{ role: "user", content: "Add graceful shutdown." }],
});
console.log(message.content.map((block) => (block.type === "text" ? block.text : "")).join(""));
