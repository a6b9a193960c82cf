/** The library's own journal. */
import { importMessages } from "../../history/import.ts";
import { encodeRecord, readJournal } from "../../history/journal.ts";
import { slice } from "../../history/log.ts";
import { messagesOf } from "../../history/view.ts";
import type { Entry, Message } from "../../index.ts";
import { messageOf } from "../../protocol/errors.ts";
import { Mistake } from "../exit.ts";
import { type Line, tryJson } from "./json-text.ts";
import type { Source } from "./source.ts";
import type { Stored } from "./stored.ts";

export function readJournalLines({ name, text }: Source, lines: Line[]): Stored {
  const last = lines.at(-1) as Line;
  const isTorn = text.endsWith(last.text) && tryJson(last.text) === undefined;
  const history = replayLines(isTorn ? lines.slice(0, -1) : lines, name);
  const entries = slice(history.transcript);
  const remarks: string[] = [];
  if (isTorn) remarks.push(`Line ${last.number} is a save that never finished, and is ignored.`);
  if (!history.turn.end?.final)
    remarks.push("The last turn is unfinished. It can be resumed, or the next message closes it.");
  return {
    form: "journal",
    messages: messagesOf(history.view),
    lines: () => [],
    entries,
    remarks,
    rewrite: (messages) => `${encodeRecord(0, restart(entries, messages, history.calls))}\n`,
  };
}

function replayLines(lines: Line[], name: string): ReturnType<typeof readJournal> {
  try {
    return readJournal(
      lines.map((line) => line.text),
      name,
    );
  } catch (error) {
    const atLine = (found: string, record: string): string => {
      const line = lines[Number(record) - 1];
      return line ? `at line ${line.number}` : found;
    };
    throw new Mistake(messageOf(error).replace(/at record (\d+)/, atLine), { cause: error });
  }
}

/** Entries cannot be amended, so these start again from the messages, with the spend and the consults so far. */
function restart(entries: Entry[], messages: Message[], calls: number): Entry[] {
  const carried = entries.flatMap((entry): Entry[] => {
    if (entry.type !== "response") return entry.type === "quirk" ? [entry] : [];
    const { type, role, charges, contextTokens, at } = entry;
    return [{ type, role, message: null, charges, contextTokens, at }];
  });
  return [...carried, { ...importMessages(messages), calls, at: entries.at(-1)?.at ?? 0 }];
}
