/** Tells the forms of a stored conversation apart, by content and never by file name. */
import { assertHistory } from "../../history/shape.ts";
import type { Message } from "../../index.ts";
import { messageOf } from "../../protocol/errors.ts";
import { isRecord } from "../../protocol/json.ts";
import { Mistake } from "../exit.ts";
import { itemLines } from "./item-lines.ts";
import { readJournalLines } from "./journal-lines.ts";
import { filledLines, lineEndOf, parseJson, tryJson } from "./json-text.ts";
import { isEnvelope, readMessageLines } from "./message-lines.ts";
import type { Source } from "./source.ts";
import type { Stored } from "./stored.ts";

const FORMS = "a messages array, a request body, JSON Lines of messages or a journal";

/** Throws a `Mistake` unless the source holds a history, however broken. */
export function readStored(source: Source): Stored {
  const stored = readForm(source);
  try {
    assertHistory(stored.messages);
  } catch (error) {
    const problem = messageOf(error);
    const line = stored.lines()[Number(/messages\[(\d+)\]/.exec(problem)?.[1])];
    throw new Mistake(`${source.name}${line ? `, line ${line}` : ""}: ${problem}`, { cause: error });
  }
  return stored;
}

function readForm(source: Source): Stored {
  const { name, text } = source;
  const lines = filledLines(text);
  if (!lines[0]) throw new Mistake(`${name} is empty. It should hold ${FORMS}.`);

  const first = lines[0].text.trimStart().startsWith("{") ? tryJson(lines[0].text) : undefined;
  if (isRecord(first) && "journal" in first) return readJournalLines(source, lines);
  if (isRecord(first) && !("messages" in first) && (lines.length > 1 || "role" in first || isEnvelope(first)))
    return readMessageLines(source, lines);

  const value = first && lines.length === 1 ? first : parseJson(text, name);
  const print = (changed: unknown): string => printLike(text, lines[1]?.text, changed);
  const linesOf = (key?: string) => (): number[] => (lines.length > 1 ? itemLines(text, key) : []);
  if (Array.isArray(value)) {
    if (value.some(isEnvelope) || (isRecord(value[0]) && "journal" in value[0]))
      throw new Mistake(`${name} is an array of log records. Give them one to a line, as jq -c '.[]' does.`);
    return { form: "messages", messages: value, lines: linesOf(), remarks: [], rewrite: print };
  }
  if (!isRecord(value) || !("messages" in value))
    throw new Mistake(`${name} is JSON, but has no "messages". It should hold ${FORMS}.`);
  if (isRecord(value.thread) && value.thread.type === "continue")
    throw new Mistake(
      `${name} continues a thread, so it holds only the newest messages. Give the whole history.`,
    );
  return {
    form: "request",
    messages: value.messages as Message[],
    lines: linesOf("messages"),
    remarks: [],
    rewrite: (messages) => print({ ...value, messages }),
  };
}

/** With the indentation and the line ends of the original. */
function printLike(original: string, secondLine: string | undefined, value: unknown): string {
  const indent = /^[ \t]*/.exec(secondLine ?? "")?.[0];
  return `${JSON.stringify(value, null, indent)}\n`.replaceAll("\n", lineEndOf(original));
}
