/** The API's limit on a request body (R37). */
const MAX_BYTES = 128 * 1024 * 1024;
export const MAX_DEPTH = 256;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export interface Measure {
  /** About the length of the value's JSON, and no more than it for plain data. */
  size: number;
  /** False if any string holds half a surrogate pair (R17). */
  wellFormed: boolean;
  /** Why the value cannot be sent, as the end of a sentence about it. */
  problem?: string;
}

/** Walks a value once, and stops early at a cycle or a limit. */
export function measure(value: unknown): Measure {
  const result: Measure = { size: 0, wellFormed: true };
  visit(value, 0, result);
  return result;
}

function visit(value: unknown, depth: number, result: Measure): void {
  result.size += 1;
  if (typeof value === "string") {
    result.size += value.length + 1;
    result.wellFormed &&= value.isWellFormed();
  } else if (typeof value === "bigint") {
    result.problem = "holds a bigint, which JSON cannot carry";
  } else if (depth > MAX_DEPTH) {
    result.problem = `refers to itself or nests more than ${MAX_DEPTH} levels deep`;
  } else if (Array.isArray(value)) {
    for (let index = 0; index < value.length && !result.problem; index++)
      visit(value[index], depth + 1, result);
  } else if (isRecord(value)) {
    if (typeof value.toJSON === "function") visit(value.toJSON(), depth + 1, result);
    else visitFields(value, depth + 1, result);
  }
  if (result.size > MAX_BYTES) result.problem = "is larger than the API's limit of 128 MB";
}

function visitFields(record: Record<string, unknown>, depth: number, result: Measure): void {
  for (const key of Object.keys(record)) {
    if (result.problem) return;
    visit(key, depth, result);
    visit(record[key], depth, result);
  }
}

/** A deep copy as JSON would carry it, with every string well-formed. `measure` the value first. */
export function copyJson<T>(value: T): T {
  if (typeof value === "string") return value.toWellFormed() as T;
  // JSON.stringify writes a lone surrogate, and no other, as an escape.
  const text = JSON.stringify(value).replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (found) =>
    found.length > 2 ? "\ufffd" : found,
  );
  return JSON.parse(text);
}

/** A deep copy of JSON data that shares its strings, so that it costs by the node and not by the byte. */
export function copy<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copy) as T;
  if (Object.getPrototypeOf(value) !== Object.prototype || Object.hasOwn(value, "__proto__"))
    return copyJson(value);
  const fields: Record<string, unknown> = {};
  for (const key in value) fields[key] = copy(value[key]);
  return fields as T;
}

/** Whether a value is plain data that equals the JSON data `known`, in the order of its keys too. */
export function isSame(value: unknown, known: unknown): boolean {
  if (value === known) return true;
  let index = 0;
  if (Array.isArray(value) && Array.isArray(known)) {
    for (const item of known) if (!isSame(value[index++], item)) return false;
    return index === value.length;
  }
  if (!isRecord(value) || !isRecord(known) || Object.getPrototypeOf(value) !== Object.prototype) return false;
  const keys = Object.keys(value);
  for (const key in known) if (key !== keys[index++] || !isSame(value[key], known[key])) return false;
  return index === keys.length;
}

/** `compute`, skipped while its argument is the one that it had last. The argument must never change. */
export function remembering<In, Out>(compute: (value: In) => Out): (value: In) => Out {
  let last: { value: In; result: Out } | undefined;
  return (value) => {
    if (!last || last.value !== value) last = { value, result: compute(value) };
    return last.result;
  };
}

/** A short fingerprint (FNV-1a and length). It notices change; it does not resist forgery. */
export function digest(value: unknown): string {
  const text = JSON.stringify(value);
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return `${(hash >>> 0).toString(36)}.${text.length.toString(36)}`;
}
