/** JSON Lines of messages, each bare or under a `message` key, as agents' session logs have them. */
import type { Message } from "../../index.ts";
import { isRecord } from "../../protocol/json.ts";
import { counted } from "../amounts.ts";
import { type Line, lineEndOf, parseJson } from "./json-text.ts";
import type { Source } from "./source.ts";
import type { Stored } from "./stored.ts";

/** The index of a message's row. A repair's copy of a message keeps it, and JSON leaves it out. */
const ROW = Symbol("row");

type Traced = Message & { [ROW]?: number };

interface Row extends Line {
  /** Absent if the line holds something else. */
  message?: Traced;
  /** The record around the message, if any. */
  envelope?: Record<string, unknown>;
}

export function isEnvelope(value: unknown): value is { message: Record<string, unknown> } {
  return isRecord(value) && !("role" in value && "content" in value) && isRecord(value.message);
}

export function readMessageLines({ name, text }: Source, lines: Line[]): Stored {
  const values = lines.map((line) => parseJson(line.text, name, line.number));
  const isLog = values.some(isEnvelope);
  const rows = lines.map((line, index): Row => {
    const value = values[index];
    const trace = (message: unknown): Traced =>
      (isRecord(message) ? Object.assign(message, { [ROW]: index }) : message) as Traced;
    if (isEnvelope(value)) return { ...line, message: trace(value.message), envelope: value };
    return isLog && isRecord(value) && !("role" in value) ? line : { ...line, message: trace(value) };
  });
  const held = rows.filter((row) => row.message !== undefined);
  const others = rows.filter((row) => row.message === undefined);
  return {
    form: "lines",
    messages: held.map((row) => row.message as Message),
    lines: () => held.map((row) => row.number),
    remarks: others[0]
      ? [
          `Passed over ${counted(others.length, "line")} with no message, the first at line ${others[0].number}.`,
        ]
      : [],
    rewrite: (messages) => [...rewrite(rows, messages, isLog), ""].join(lineEndOf(text)),
  };
}

/** Lines that hold no message, or an unchanged one, stay as they were. */
function* rewrite(rows: Row[], messages: Traced[], isLog: boolean): Generator<string> {
  let next = 0;
  function* othersBefore(end: number): Generator<string> {
    for (; next < end; next++) if (!rows[next]?.message) yield (rows[next] as Row).text;
  }
  for (const message of messages) {
    const index = message[ROW] ?? -1;
    const row = rows[index];
    yield* othersBefore(index);
    if (row?.message === message) yield row.text;
    else yield JSON.stringify((row ? row.envelope : isLog) ? { ...row?.envelope, message } : message);
  }
  yield* othersBefore(rows.length);
}
