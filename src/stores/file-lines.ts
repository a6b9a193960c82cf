/** Lines in a file. A line counts once its newline is written; what follows the last newline is torn. */
import { readSync } from "node:fs";

const NEWLINE = 10;
const CHUNK = 16 * 1024;

/** Each is decoded by itself, since a whole journal may be longer than a string can be. */
export function linesOf(bytes: Buffer): string[] {
  const lines: string[] = [];
  let start = 0;
  for (let end = bytes.indexOf(NEWLINE); end !== -1; end = bytes.indexOf(NEWLINE, start)) {
    lines.push(bytes.toString("utf8", start, end));
    start = end + 1;
  }
  return lines;
}

/** The offset just behind the last newline before `end`, or 0. */
export function lineStart(file: number, end: number): number {
  for (let to = end; to > 0; to -= CHUNK) {
    const from = Math.max(0, to - CHUNK);
    const found = readRange(file, from, to).lastIndexOf(NEWLINE);
    if (found !== -1) return from + found + 1;
  }
  return 0;
}

export function readRange(file: number, from: number, to: number): Buffer {
  const bytes = Buffer.allocUnsafe(to - from);
  return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, from));
}
