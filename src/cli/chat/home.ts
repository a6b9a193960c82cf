/** The user's own folders: stored chats and the saved default. Nobody else can read what is made here. */
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { isRecord } from "../../protocol/json.ts";
import { fileMistake } from "../exit.ts";
import type { Environment } from "../host.ts";

export interface Home {
  /** The folder of journals and their settings. */
  chats: string;
  /** The file that holds the default advisor. */
  config: string;
}

export function findHome(env: Environment): Home {
  const folder = (variable: string | undefined, ...usual: string[]): string =>
    env.ADVISOR_MACHINE_HOME ||
    join(
      variable && isAbsolute(variable) ? variable : join(env.HOME || homedir(), ...usual),
      "advisor-machine",
    );
  return {
    chats: join(folder(env.XDG_STATE_HOME, ".local", "state"), "chats"),
    config: join(folder(env.XDG_CONFIG_HOME, ".config"), "config.json"),
  };
}

/** Empty if there is no such file. */
export async function readRecord(path: string): Promise<Record<string, unknown>> {
  try {
    const value: unknown = JSON.parse(new TextDecoder().decode(await readFile(path)));
    if (!isRecord(value)) throw new Error("it should hold a JSON object");
    return value;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return {};
    throw fileMistake(`read ${path}`, error);
  }
}

/** Replaces the file in one step. */
export async function writeRecord(path: string, record: object): Promise<void> {
  const draft = `${path}.${process.pid}`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, `${JSON.stringify(record, null, 2)}\n`, { mode: 0o600, flush: true });
    await rename(draft, path);
  } catch (error) {
    throw fileMistake(`write ${path}`, error);
  }
}
