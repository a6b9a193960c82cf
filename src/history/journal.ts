/**
 * The stored format (`docs/journal.md`). A journal is a list of records, and a record is one line of
 * JSON that holds the entries of one save. A save is therefore there in full or not at all.
 */
import { blocksOf } from "../protocol/blocks.ts";
import { ConversationError, messageOf } from "../protocol/errors.ts";
import { isRecord } from "../protocol/json.ts";
import { replay } from "./append.ts";
import type { Entry } from "./entries.ts";
import { entriesProblem } from "./entry-shapes.ts";
import type { History } from "./history.ts";
import { lengthOf, slice } from "./log.ts";
import type { BlockEdit } from "./removal.ts";
import { describe } from "./shape.ts";
import type { View } from "./view.ts";

const JOURNAL_VERSION = 1;

/** `position` counts the records before this one. `writer` keeps two writers' records from being alike. */
export function encodeRecord(position: number, entries: readonly Entry[], writer?: string): string {
  return JSON.stringify({ journal: JOURNAL_VERSION, position, writer, entries });
}

/** Throws `journal_damaged` or `journal_too_new`, with `name` and the record, counted from 1 like lines. */
export function readJournal(records: readonly string[], name: string): History {
  let position = 0;
  function* entries(): Generator<Entry> {
    for (; position < records.length; position++)
      yield* decodeRecord(records[position] as string, position, name);
  }
  try {
    return replay(entries(), assertFollows);
  } catch (error) {
    if (error instanceof ConversationError) throw error;
    const message = `${name} is damaged at record ${position + 1}: ${messageOf(error)}. Nothing was changed; the records before it can be opened.`;
    throw new ConversationError("journal_damaged", message, { cause: error });
  }
}

function decodeRecord(line: string, position: number, name: string): Entry[] {
  const record: unknown = JSON.parse(line);
  if (!isRecord(record) || !Number.isInteger(record.journal) || (record.journal as number) < 1)
    throw new Error("it is not a journal record");
  if (record.journal !== JOURNAL_VERSION) {
    throw new ConversationError(
      "journal_too_new",
      `${name} has format ${record.journal} at record ${position + 1}, and this release reads up to ${JOURNAL_VERSION}. Upgrade advisor-machine.`,
    );
  }
  if (record.position !== position) {
    throw new Error(
      `its position must be ${position}, but is ${describe(record.position)}, so a record is missing or repeated`,
    );
  }
  const problem = entriesProblem(record.entries);
  if (problem) throw new Error(`entries${problem}`);
  freezeParsed(record.entries as Entry[]);
  return record.entries as Entry[];
}

/** Parsed JSON is a plain tree, and freezes faster without the checks that Immer makes of each object. */
function freezeParsed(value: unknown): void {
  if (typeof value !== "object" || value === null) return;
  if (Array.isArray(value)) for (const item of value) freezeParsed(item);
  else for (const key in value) freezeParsed((value as Record<string, unknown>)[key]);
  Object.freeze(value);
}

/** An entry of the right shape may still point at something that is not there. */
function assertFollows({ openCalls, view }: History, entry: Entry): void {
  if (entry.type === "toolResult") {
    const id = entry.result.tool_use_id;
    if (!openCalls.some(({ call, result }) => call.id === id && !result))
      throw new Error(`it answers ${describe(id)}, which is not an open call`);
  } else if (entry.type === "edit") {
    if (entry.edits.length === 0 || !entry.edits.every((edit) => isInView(view, edit)))
      throw new Error("it edits a block that is not in the conversation");
  } else if (entry.type === "response" && entry.kept?.some((index) => !entry.message?.content[index])) {
    throw new Error("it keeps a block that is not in the response");
  }
}

function isInView(view: View, { message, block }: BlockEdit): boolean {
  const [row] = message < lengthOf(view) ? slice(view, message, message + 1) : [];
  return row !== undefined && block < blocksOf(row.message).length;
}
