/** JSON and JSON Lines, with errors that name the line. */
import { messageOf } from "../../protocol/errors.ts";
import { Mistake } from "../exit.ts";

export interface Line {
  /** From 1, blank lines included. */
  number: number;
  text: string;
}

const LINE_END = /\r\n?|\n/;

export function filledLines(text: string): Line[] {
  return text
    .split(LINE_END)
    .map((line, index) => ({ number: index + 1, text: line }))
    .filter((line) => /\S/.test(line.text));
}

export function lineEndOf(text: string): string {
  return LINE_END.exec(text)?.[0] ?? "\n";
}

/** Undefined if the text is not JSON. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** `firstLine` is the line of the file on which `text` starts. */
export function parseJson(text: string, name: string, firstLine = 1): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const line = firstLine + text.slice(0, faultOffset(text)).split(LINE_END).length - 1;
    const cause = messageOf(error).replace(
      /(?: in JSON)? at position \d+.*|, (?:\.\.\.)?".*valid JSON$/s,
      "",
    );
    throw new Mistake(`${name}, line ${line}: this is not valid JSON (${cause}).`);
  }
}

function complaintAbout(text: string): string {
  try {
    JSON.parse(text);
    return "";
  } catch (error) {
    return messageOf(error);
  }
}

/** V8 gives no position for an unexpected token, so that one is found as the shortest prefix that has it. */
function faultOffset(text: string): number {
  const end = text.trimEnd().length;
  const position = /at position (\d+)(?: \(line.*\))?$/.exec(complaintAbout(text))?.[1];
  if (position) return Math.min(Number(position), end);
  let [low, high] = [0, end];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (complaintAbout(text.slice(0, middle + 1)).startsWith("Unexpected token")) high = middle;
    else low = middle + 1;
  }
  return low;
}
