/**
 * The stored format (`docs/journal.md`). A journal is a list of records, and a record is one line of
 * JSON that holds the entries of one save. A save is therefore there in full or not at all.
 */
import { ConversationError, messageOf } from "../protocol/errors.ts";
import { isRecord } from "../protocol/json.ts";
import type { Entry } from "./entries.ts";
import { type History, replay } from "./history.ts";

export const JOURNAL_VERSION = 1;

/** `position` counts the records before this one. `writer` keeps two writers' records from being alike. */
export function encodeRecord(position: number, entries: readonly Entry[], writer?: string): string {
  return JSON.stringify({ journal: JOURNAL_VERSION, position, writer, entries });
}

/** `name` says in an error which journal is meant. */
export function readJournal(records: readonly string[], name: string): History {
  let position = 0;
  function* entries(): Generator<Entry> {
    for (; position < records.length; position++)
      yield* decodeRecord(records[position] as string, position, name);
  }
  try {
    return replay(entries());
  } catch (error) {
    if (error instanceof ConversationError) throw error;
    const message = `${name} is damaged at record ${position + 1}: ${messageOf(error)}.`;
    throw new ConversationError("journal_damaged", message, { cause: error });
  }
}

function decodeRecord(line: string, position: number, name: string): Entry[] {
  const record: unknown = JSON.parse(line);
  if (!isRecord(record) || typeof record.journal !== "number") throw new Error("it is not a journal record");
  if (record.journal > JOURNAL_VERSION) {
    throw new ConversationError(
      "journal_too_new",
      `${name} has format ${record.journal} at record ${position + 1}, and this release reads up to ${JOURNAL_VERSION}. Upgrade advisor-machine.`,
    );
  }
  if (record.position !== position) throw new Error("a record is missing or out of order");
  return record.entries as Entry[];
}
