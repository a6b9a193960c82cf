import Anthropic from "@anthropic-ai/sdk";
import type { BetaMessage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { createSimulator, type SimulatorOptions } from "advisor-machine/testing";

export const ADVISOR_BETA = "advisor-tool-2026-03-01";
export const BINDING_BETA = "thinking-binding-controls-2026-08-01";
export const advisor = { type: "advisor_20260301", name: "advisor", model: "claude-opus-4-8" };
export const redactingAdvisor = { ...advisor, model: "claude-opus-5-5" };
export const readFile = { name: "read_file", input_schema: { type: "object" } };

export const text = (value: string) => ({ type: "text", text: value });
export const user = (...content: unknown[]) => message("user", content);
export const assistant = (...content: unknown[]) => message("assistant", content);
export const system = (...content: unknown[]) => message("system", content);

function message(role: string, content: unknown[]) {
  return { role, content: content.map((each) => (typeof each === "string" ? text(each) : each)) };
}

/** The user message that answers every client call of a response. */
export function answers({ content }: BetaMessage, result = "ok") {
  const calls = content.filter((block) => block.type === "tool_use");
  return user(...calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: result })));
}

export const typesOf = ({ content }: BetaMessage) => content.map(({ type }) => type);

/** A simulator behind the real client. Requests are loosely typed, since many are wrong on purpose. */
export function setUp(options: SimulatorOptions = {}, defaults: object = {}) {
  const simulator = createSimulator(options);
  const client = new Anthropic({ apiKey: "test", fetch: simulator.fetch, maxRetries: 0 });
  const request = (fields: object = {}) =>
    ({
      model: "claude-sonnet-5",
      max_tokens: 4096,
      betas: [ADVISOR_BETA],
      tools: [advisor, readFile],
      messages: [user("Go.")],
      ...defaults,
      ...fields,
    }) as Anthropic.Beta.Messages.MessageCreateParamsNonStreaming;
  return {
    simulator,
    client,
    request,
    create: (fields?: object) => client.beta.messages.create(request(fields)),
    stream: (fields?: object) => client.beta.messages.stream(request(fields)).finalMessage(),
    raw: (fields?: object, signal?: AbortSignal) =>
      client.beta.messages.create({ ...request(fields), stream: true }, { signal }).asResponse(),
  };
}
