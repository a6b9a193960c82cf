import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { type ConversationOptions, createConversation, priceUsage } from "advisor-machine";
import { createSimulator, type SimulatorOptions } from "advisor-machine/testing";

/** Checks thinking, and gets redacted advice. */
export const CHECKING = {
  model: "claude-sonnet-5-5",
  advisor: "claude-opus-5-5",
  fallback: "claude-fable-5-2",
};
/** Does not check thinking, and gets plain advice. */
export const LENIENT = { model: "claude-sonnet-5", advisor: "claude-opus-4-8", fallback: "claude-opus-4-7" };

export function tool(name: string, run: (input, context) => unknown = () => `${name} ran`) {
  return betaTool({ name, description: name, inputSchema: { type: "object" }, run: run as never });
}

export function manualTool(name: string) {
  return { name, description: name, input_schema: { type: "object" as const } };
}

export function clientOf(simulator: { fetch: typeof fetch }) {
  return new Anthropic({ apiKey: "test", fetch: simulator.fetch });
}

/** A conversation against a scripted simulator, with its events gathered. */
export function start(
  script: SimulatorOptions["script"],
  options: Partial<ConversationOptions> = {},
  simulatorOptions: SimulatorOptions = {},
) {
  const simulator = createSimulator({ script, ...simulatorOptions });
  const conversation = createConversation({
    client: clientOf(simulator),
    model: CHECKING.model,
    advisor: { model: CHECKING.advisor },
    tools: [tool("read")],
    retry: { baseDelayMs: 0 },
    ...options,
  });
  const events = [];
  conversation.on("*", (event) => events.push(event));
  return {
    simulator,
    conversation,
    events,
    eventsOf: (type: string) => events.filter((event) => event.type === type),
    /** The rules that requests broke, in order. */
    refused: () => simulator.refusals.map(({ refusal }) => refusal.rule),
    /** The advisor tool of each request. */
    offers: () => simulator.requests.map(({ body }) => body.tools?.find(({ name }) => name === "advisor")),
  };
}

/** What the simulator's requests cost, in dollars. */
export function billOf({ requests }) {
  return requests
    .filter(({ usage }) => usage)
    .reduce((sum, { body, usage }) => sum + priceUsage({ model: body.model, usage }).costUsd, 0);
}

/** Messages in brief, such as `U[text] A[server_tool_use, advisor_tool_result]`. */
export function outline(messages) {
  const types = ({ content }) => (typeof content === "string" ? ["text"] : content.map(({ type }) => type));
  return messages
    .map((message) => `${message.role[0].toUpperCase()}[${types(message).join(", ")}]`)
    .join(" ");
}

export function blocksIn(messages) {
  return messages.flatMap(({ content }) =>
    typeof content === "string" ? [{ type: "text", text: content }] : content,
  );
}

export const WEB_SEARCH = { type: "web_search_20250305", name: "web_search" } as const;
