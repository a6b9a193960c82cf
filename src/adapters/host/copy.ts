import { copyJson } from "../../protocol/json.ts";

/** A deep copy of JSON data that shares its strings, so that it costs by the node and not by the byte. */
export function copy<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copy) as T;
  if (Object.getPrototypeOf(value) !== Object.prototype) return copyJson(value);
  const fields: Record<string, unknown> = { ...(value as object) };
  for (const key in fields) fields[key] = copy(fields[key]);
  return fields as T;
}
