/** On Bedrock there is no advisor tool, so the library asks the advisor model itself. It needs no credentials. */
import { AnthropicBedrock } from "@anthropic-ai/bedrock-sdk";
import { createConversation } from "advisor-machine";
import { consult, createSimulator, say } from "advisor-machine/testing";

const simulator = createSimulator({
  knowsAdvisor: false,
  script: [consult("Drain the queue first."), say("I will drain the queue, and then close it.")],
});

const conversation = createConversation({
  // Leave the options out to reach Bedrock with your own credentials.
  client: new AnthropicBedrock({ apiKey: "test", fetch: simulator.fetch }),
  model: "us.anthropic.claude-sonnet-5-5",
  advisor: { model: "us.anthropic.claude-opus-5-5", maxCalls: 3 },
});
conversation.on("mode", ({ mode }) => console.log(`The endpoint refused the tool. Mode: ${mode}.`));
conversation.on("consultFinished", ({ consult }) => console.log(`Advice: ${consult.text}`));

const { text, usage } = await conversation.send("Add graceful shutdown.");
console.log(
  `${text}\nThe advisor cost $${usage.byRole.advisor.costUsd?.toFixed(4)} of $${usage.costUsd?.toFixed(4)}.`,
);
