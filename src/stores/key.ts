/**
 * An id may be any string. Its key is short and safe as a file name or an index entry, and two ids never
 * share one, even on a file system that ignores case.
 */
import { createHash } from "node:crypto";

const MAX_LENGTH = 120;

/** All but lower-case letters, digits, `-` and `_`; and the first letter of a device name on Windows. */
const UNSAFE = /[^a-z0-9_-]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)$)./g;

export function keyOf(id: string): string {
  const key = id.replace(UNSAFE, (unit) => {
    const hex = unit.charCodeAt(0).toString(16);
    return hex.length > 2 ? `%u${hex.padStart(4, "0")}` : `%${hex.padStart(2, "0")}`;
  });
  if (key.length <= MAX_LENGTH) return key;
  return `${key.slice(0, 40)}~${createHash("sha256").update(key).digest("hex")}`;
}

/** Whether the id was too long to be read back from this key. */
export function isHashed(key: string): boolean {
  return key.includes("~");
}

/** The inverse of `keyOf`, for a key that is not hashed. */
export function idOf(key: string): string {
  return key.replace(/%(?:u([0-9a-f]{4})|([0-9a-f]{2}))/g, (_, wide?: string, narrow?: string) =>
    String.fromCharCode(Number.parseInt((wide ?? narrow) as string, 16)),
  );
}
