/**
 * What a stored entry must look like for the library to build on it. Fields that are not named here
 * pass, as do unknown reasons and codes: they are reported or ignored, never acted on.
 */
import { isRecord } from "../protocol/json.ts";
import type { Entry } from "./entries.ts";
import { contentProblem, describe, messageProblem } from "./shape.ts";

/** What is wrong with a value, as the rest of a sentence that starts with its path. */
type Shape = (value: unknown) => string | undefined;

function must(wanted: string, value: unknown): string {
  return ` must be ${wanted}, but is ${describe(value)}`;
}

const text: Shape = (value) => (typeof value === "string" ? undefined : must("a string", value));
const flag: Shape = (value) => (typeof value === "boolean" ? undefined : must("true or false", value));
const number: Shape = (value) => (typeof value === "number" ? undefined : must("a number", value));
const count: Shape = (value) =>
  Number.isSafeInteger(value) && (value as number) >= 0 ? undefined : must("a count", value);
const blocks: Shape = (value) => (Array.isArray(value) ? contentProblem(value) : must("an array", value));
const block: Shape = (value) => contentProblem([value])?.replace("[0]", "");

function oneOf(...choices: unknown[]): Shape {
  return (value) => (choices.includes(value) ? undefined : must(`one of ${choices.join(", ")}`, value));
}

function optional(shape: Shape): Shape {
  return (value) => (value === undefined ? undefined : shape(value));
}

function nullable(shape: Shape): Shape {
  return (value) => (value === null ? undefined : shape(value));
}

function listOf(shape: Shape): Shape {
  return (value) => {
    if (!Array.isArray(value)) return must("an array", value);
    for (let index = 0; index < value.length; index++) {
      const problem = shape(value[index]);
      if (problem) return `[${index}]${problem}`;
    }
    return undefined;
  };
}

function fields(shapes: Record<string, Shape>): Shape {
  const names = Object.keys(shapes);
  const checks = Object.values(shapes);
  return (value) => {
    if (!isRecord(value)) return must("an object", value);
    for (let index = 0; index < names.length; index++) {
      const problem = (checks[index] as Shape)(value[names[index] as string]);
      if (problem) return `.${names[index]}${problem}`;
    }
    return undefined;
  };
}

const role = oneOf("executor", "advisor");

const charge = fields({
  model: text,
  role,
  inputTokens: number,
  outputTokens: number,
  cacheReadTokens: number,
  cacheWrite5mTokens: number,
  cacheWrite1hTokens: number,
  webSearches: number,
  costUsd: nullable(number),
});

const FIELDS: Record<Entry["type"], Record<string, Shape>> = {
  import: { messages: listOf(messageProblem), changes: listOf(fields({})), calls: count, turnCalls: count },
  input: { message: messageProblem },
  note: { reason: text, message: messageProblem },
  setup: { tools: text, prefix: text },
  request: { role, model: text, advisor: optional(fields({ model: text, maxTokens: count })) },
  consultStarted: { id: text, model: text },
  consult: {
    consult: fields({ id: text, model: text, errorCode: optional(text) }),
    blocks: optional(blocks),
  },
  response: {
    role,
    // No more than this, since a response is kept as it arrived.
    message: nullable(fields({ content: listOf(fields({ type: text })) })),
    kept: optional(listOf(count)),
    charges: listOf(charge),
    contextTokens: optional(number),
  },
  toolsStarted: { ids: listOf(text) },
  toolResult: { result: block },
  edit: {
    reason: text,
    edits: listOf(fields({ message: count, block: count, replacement: optional(block) })),
    unbindsThinking: flag,
  },
  quirk: { quirk: text },
  containerLost: {},
  retry: { reason: text },
  advisor: { model: nullable(text), unusable: listOf(text) },
  cap: { calls: count },
  end: {
    outcome: fields({
      status: oneOf(
        "completed",
        "truncated",
        "refused",
        "aborted",
        "limit_reached",
        "awaiting_tools",
        "failed",
      ),
    }),
  },
};

const SHAPES = new Map<unknown, Shape>(
  Object.entries(FIELDS).map(([type, shapes]) => [type, fields({ ...shapes, at: number })]),
);

export const entriesProblem: Shape = listOf((entry) => {
  if (!isRecord(entry)) return must("an object", entry);
  const shape = SHAPES.get(entry.type);
  return shape ? shape(entry) : `.type${must("a type of entry", entry.type)}`;
});
