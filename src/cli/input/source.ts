import { type BigIntStats, fstatSync, statSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { fileMistake, Mistake } from "../exit.ts";
import type { Host } from "../host.ts";
import { Printer } from "../terminal/printer.ts";

/** Stands for standard input or output, in place of a path. */
export const STANDARD = "-";

export interface Source {
  /** What messages call it. */
  name: string;
  text: string;
  /** The file behind it, by which any other name for that file is recognised. */
  file?: BigIntStats;
}

export async function readSource(path: string, { stdin }: Host): Promise<Source> {
  const name = path === STANDARD ? "standard input" : path;
  try {
    if (path !== STANDARD)
      return { name, text: decode(await readFile(path)), file: statSync(path, { bigint: true }) };
    const file = stdin.fd === undefined ? undefined : fstatSync(stdin.fd, { bigint: true });
    return { name, text: decode(await buffer(stdin)), file };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_ENCODING_INVALID_ENCODED_DATA")
      throw new Mistake(`Cannot read ${name}: it is not UTF-8 text. Save it as UTF-8.`);
    throw fileMistake(`read ${name}`, error);
  }
}

/** Drops a BOM. `stream` lets the text end inside a character, as a journal may after a crash. */
function decode(bytes: Uint8Array): string {
  return new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: true });
}

/** Writes what was made from a conversation: never over its source, and in a new file for its owner alone. */
export async function writeResult(path: string, text: string, host: Host, source?: Source): Promise<void> {
  if (path === STANDARD) return new Printer(host.stdout, host.env).write(text.replace(/\r\n?/g, "\n"));
  try {
    const existing = statSync(path, { bigint: true, throwIfNoEntry: false });
    if (existing?.isFile() && existing.dev === source?.file?.dev && existing.ino === source.file.ino)
      throw new Error("it is the input, which is never changed. Name another file");
    await writeFile(path, text, { mode: 0o600 });
  } catch (error) {
    throw fileMistake(`write ${path}`, error);
  }
}
