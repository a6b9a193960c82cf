/**
 * Turns saves into records. A write that was reported as failed may have landed all the same, or may yet.
 * So its record is kept, and the next save first writes those very bytes again: the version check lets
 * only one copy in, and the writer's name in a record tells our own from a rival's.
 */
import { encodeRecord } from "../history/journal.ts";
import type { Save } from "./save-effect.ts";
import { isConflict, type Store } from "./store.ts";

/** `version` and `previous` are the count and the last of the records that were read. */
export function journalWriter(store: Store, id: string, version: number, previous?: string): Save {
  const writer = Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36)).join("");
  let unconfirmed: { record: string; entries: number } | null = null;
  /** How many of the entries that the chart will offer again are stored already. */
  let stored = 0;

  async function hasLanded(record: string): Promise<boolean> {
    const records = await store.read(id);
    return records.length === version + 1 && records[version] === record;
  }

  return async (entries) => {
    while (stored < entries.length) {
      unconfirmed ??= {
        record: encodeRecord(version, entries.slice(stored), writer),
        entries: entries.length,
      };
      try {
        await store.append(id, version, unconfirmed.record, previous);
      } catch (error) {
        if (!isConflict(error) || !(await hasLanded(unconfirmed.record))) throw error;
      }
      version += 1;
      previous = unconfirmed.record;
      stored = unconfirmed.entries;
      unconfirmed = null;
    }
    stored = 0;
  };
}
