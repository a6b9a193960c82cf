/** Tells a history, however broken, from something that is not one. Only the first can be repaired. */
import type { Message } from "../protocol/blocks.ts";
import { ConversationError } from "../protocol/errors.ts";
import { isRecord, measure } from "../protocol/json.ts";

/** R36. */
const MAX_MESSAGES = 100_000;

export function assertHistory(messages: unknown): asserts messages is Message[] {
  const problem = historyProblem(messages);
  if (problem) throw new ConversationError("invalid_history", `This is not a message history: ${problem}.`);
}

export function historyProblem(messages: unknown): string | undefined {
  if (!Array.isArray(messages)) return `messages must be an array, but is ${describe(messages)}`;
  if (messages.length > MAX_MESSAGES)
    return `it has ${messages.length} messages, and the API takes ${MAX_MESSAGES}`;
  const { problem } = measure(messages);
  if (problem) return `it ${problem}`;
  for (const [index, message] of messages.entries()) {
    const found = messageProblem(message);
    if (found) return `messages[${index}]${found}`;
  }
  return undefined;
}

export function messageProblem(message: unknown): string | undefined {
  if (!isRecord(message)) return ` must be an object, but is ${describe(message)}`;
  if (message.role !== "user" && message.role !== "assistant" && message.role !== "system") {
    return `.role must be "user", "assistant" or "system", but is ${describe(message.role)}`;
  }
  // A system message may carry settings alone.
  if (message.role === "system" && message.content === undefined) return undefined;
  const problem = contentProblem(message.content);
  return problem && `.content${problem}`;
}

/** What keeps a measured value from being content, as the rest of a sentence that starts with its path. */
export function contentProblem(content: unknown): string | undefined {
  if (typeof content === "string") return undefined;
  if (!Array.isArray(content)) return ` must be a string or an array of blocks, but is ${describe(content)}`;
  for (const [index, block] of content.entries()) {
    const problem = blockProblem(block);
    if (problem) return `[${index}]${problem}`;
  }
  return undefined;
}

function blockProblem(block: unknown): string | undefined {
  if (!isRecord(block)) return ` must be a block, but is ${describe(block)}`;
  const required = typeof block.type === "string" ? requiredStrings(block.type) : ["type"];
  const field = required.find((name) => typeof block[name] !== "string");
  if (field) return `.${field} must be a string, but is ${describe(block[field])}`;
  const problem = block.type === "tool_result" ? contentProblem(block.content ?? "") : undefined;
  return problem && `.content${problem}`;
}

function requiredStrings(type: string): string[] {
  if (type === "text") return ["text"];
  if (type.endsWith("tool_use")) return ["id", "name"];
  return type.endsWith("tool_result") ? ["tool_use_id"] : [];
}

/** Whether JSON would carry the field. The SDK's accumulator adds fields that it would not. */
export function hasField(value: object, field: string): boolean {
  return (
    Object.prototype.propertyIsEnumerable.call(value, field) &&
    (value as Record<string, unknown>)[field] !== undefined
  );
}

/** A value as an error message names it: short, and quoted if it is text. */
export function describe(value: unknown): string {
  if (value === undefined) return "missing";
  if (typeof value === "string") return JSON.stringify(value.slice(0, 60));
  if (typeof value === "function") return "a function";
  if (Array.isArray(value)) return "an array";
  return isRecord(value) ? "an object" : String(value);
}
