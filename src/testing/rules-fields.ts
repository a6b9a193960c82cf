import { refuse } from "./api-failure.ts";
import { isRecord } from "./wire.ts";

/** The fields of an object, each with the JSON types that it may have. */
export type Shape = ReadonlyMap<string, { required: boolean; types: string[] }>;

/** Reads a list such as `"id:string content?:string|list caller?"`. A field with no type takes any. */
export function shape(fields: string): Shape {
  const entries = fields.split(/\s+/).map((field) => {
    const [name = "", types] = field.split(":");
    return [
      name.replace("?", ""),
      { required: !name.endsWith("?"), types: types?.split("|") ?? [] },
    ] as const;
  });
  return new Map(entries);
}

function typeOf(value: unknown): string {
  if (Array.isArray(value)) return "list";
  if (Number.isInteger(value)) return "integer";
  return isRecord(value) ? "dictionary" : typeof value;
}

export function checkRecord(value: unknown, path: string): asserts value is Record<string, unknown> {
  if (!isRecord(value)) refuse("R18", `${path}: Input should be a valid dictionary`);
}

/** Refuses missing, mistyped and unknown fields, but for those in `extra`. */
export function checkFields(
  value: unknown,
  fields: Shape,
  path: string,
  { rule = "R18", extra }: { rule?: string; extra?: ReadonlySet<string> } = {},
): asserts value is Record<string, unknown> {
  checkRecord(value, path || "body");
  const prefix = path && `${path}.`;
  for (const [name, { required, types }] of fields) {
    const field = value[name];
    if (field === undefined || field === null) {
      if (required) refuse(rule, `${prefix}${name}: Field required`);
    } else if (types.length > 0 && !types.includes(typeOf(field))) {
      refuse(rule, `${prefix}${name}: Input should be a valid ${types.at(-1)}`);
    }
  }
  for (const name in value) {
    if (fields.has(name) || extra?.has(name) || value[name] === undefined) continue;
    refuse("R18", `${prefix}${name}: Extra inputs are not permitted`);
  }
}

export function checkPattern(rule: string, value: unknown, pattern: RegExp, path: string): void {
  if (!pattern.test(String(value))) refuse(rule, `${path}: String should match pattern '${pattern.source}'`);
}

export function refuseTag(rule: string, path: string, tag: unknown, expected: readonly string[]): never {
  const tags = expected.map((name) => `'${name}'`).join(", ");
  refuse(
    rule,
    `${path}: Input tag '${tag}' found using 'type' does not match any of the expected tags: ${tags}`,
  );
}

const CACHE_CONTROL = shape("type:string ttl?:string scope?");

export function checkCacheControl(value: unknown, path: string, rule = "R18"): void {
  if (value === undefined || value === null) return;
  checkFields(value, CACHE_CONTROL, path, { rule });
  if (value.type !== "ephemeral") refuseTag(rule, path, value.type, ["ephemeral"]);
  if (value.ttl !== undefined && value.ttl !== "5m" && value.ttl !== "1h") {
    refuse(rule, `${path}.ttl: Input should be '5m' or '1h'`);
  }
}
