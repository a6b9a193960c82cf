/** Checks of option values. Each failure names the option, its value and what would do. */
import { describe } from "../history/shape.ts";
import { ConversationError } from "../protocol/errors.ts";
import { copyJson, isRecord, measure } from "../protocol/json.ts";

export function invalidOption(message: string): ConversationError {
  return new ConversationError("invalid_option", message);
}

export function demand(holds: boolean, name: string, wanted: string, value: unknown): asserts holds {
  if (!holds) throw invalidOption(`${name} must be ${wanted}, but is ${describe(value)}.`);
}

/** `name` is the object's own, or empty at the top level. */
export function checkKeys(name: string, value: unknown, keys: readonly string[]): void {
  demand(isRecord(value), name || "The options", "an object", value);
  const unknown = Object.keys(value).find((key) => !keys.includes(key));
  if (unknown === undefined) return;
  const letters = (key: string): string =>
    [...new Set(key.toLowerCase().replace(/[_s]/g, ""))].sort().join("");
  const near = keys.find((key) => letters(key) === letters(unknown));
  const advice = near ? `Did you mean ${near}?` : `The options are ${keys.join(", ")}.`;
  throw invalidOption(`There is no option ${name && `${name}.`}${unknown}. ${advice}`);
}

/** Undefined stays undefined, as does Infinity where there is no upper bound. */
export function integer(
  name: string,
  value: number | undefined,
  min: number,
  max = Infinity,
): number | undefined {
  if (value === undefined || (value === Infinity && max === Infinity)) return undefined;
  const range = max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`;
  demand(Number.isSafeInteger(value) && value >= min && value <= max, name, `a whole number ${range}`, value);
  return value;
}

export function amount(name: string, value: number): number {
  demand(Number.isFinite(value) && value >= 0, name, "a number of at least 0", value);
  return value;
}

export function oneOf<const T>(name: string, value: T | undefined, choices: readonly T[]): T | undefined {
  if (value !== undefined && !choices.includes(value))
    demand(false, name, `one of ${choices.map(describe).join(", ")}`, value);
  return value;
}

export function modelId(name: string, value: unknown): string {
  demand(typeof value === "string" && value.trim() !== "", name, "a model id", value);
  return value;
}

export function list<T>(name: string, value: readonly T[] = []): readonly T[] {
  demand(Array.isArray(value), name, "an array", value);
  return value;
}

export function json<T>(name: string, value: T): T {
  const { problem } = measure(value);
  if (problem) throw invalidOption(`${name} ${problem}.`);
  return copyJson(value);
}
