/** What both stores ask of their callers. */
import { demand } from "../runtime/checks.ts";
import { checkId } from "../runtime/store.ts";

export function checkAppend(id: string, version: number, record: string): void {
  checkId(id);
  demand(Number.isSafeInteger(version) && version >= 0, "version", "a count of records", version);
  const isLine = typeof record === "string" && !record.includes("\n") && !record.includes("\0");
  demand(isLine, "record", "one line of text without NUL", record);
}
