/**
 * One JSON Lines file for each conversation. An append checks the end of the file and writes under a
 * lock, and then waits for the disk without it. Reading takes no lock and changes nothing.
 */
import {
  appendFileSync,
  closeSync,
  existsSync,
  fdatasync,
  fstatSync,
  openSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { mkdir, open, readdir, readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { demand } from "../runtime/checks.ts";
import { checkId, conflict, type Store } from "../runtime/store.ts";
import { checkAppend } from "./arguments.ts";
import { lineStart, linesOf, readRange } from "./file-lines.ts";
import { withLock } from "./file-lock.ts";
import { idOf, isHashed, keyOf } from "./key.ts";

const JOURNAL = ".jsonl";
/** Beside a journal whose name is hashed: its id, as JSON. */
const ID = ".id";
const OWNER_ONLY = { file: 0o600, folder: 0o700 };

const flush = promisify(fdatasync);

/** Keeps conversations in `dir`, which is made on the first write. Processes on one machine may share it. */
export function fileStore(dir: string): Store {
  demand(typeof dir === "string" && dir !== "", "dir", "the path of a folder", dir);
  const folder = resolve(dir);
  const locate = (id: string): string => {
    checkId(id);
    return join(folder, keyOf(id) + JOURNAL);
  };

  return {
    locate,

    async read(id) {
      return linesOf(await readFile(locate(id)).catch(ifMissing(Buffer.alloc(0))));
    },

    async append(id, version, record, previous) {
      checkAppend(id, version, record);
      const path = locate(id);
      if (version === 0) await makeFolder(folder);
      else if (!existsSync(folder)) throw conflict(id);
      let file: number | undefined;
      try {
        await withLock(path, () => {
          if (version > 0 && !existsSync(path)) throw conflict(id);
          file = openSync(path, "a+", OWNER_ONLY.file);
          const { size } = fstatSync(file);
          const end = lineStart(file, size);
          if (!isUnchanged(file, end, version, previous)) throw conflict(id);
          if (version === 0 && isHashed(keyOf(id)))
            writeFileSync(path + ID, JSON.stringify(id), { mode: OWNER_ONLY.file, flush: true });
          if (end < size) truncateSync(path, end);
          appendFileSync(file, `${record}\n`);
        });
        await flush(file as number);
      } finally {
        if (file !== undefined) closeSync(file);
      }
      if (version === 0) await flushFolder(folder);
    },

    async list() {
      const ids: string[] = [];
      for (const entry of await readdir(folder, { withFileTypes: true }).catch(ifMissing([]))) {
        if (entry.isDirectory() || !entry.name.endsWith(JOURNAL)) continue;
        const id = await storedId(folder, entry.name.slice(0, -JOURNAL.length)).catch(ifMissing(null));
        if (id) ids.push(id);
      }
      return ids.sort();
    },

    async delete(id) {
      const path = locate(id);
      if (!existsSync(path)) return;
      await withLock(path, () => {
        rmSync(path, { force: true });
        rmSync(path + ID, { force: true });
      });
      await flushFolder(folder);
    },
  };
}

/** No two records are alike, so the last one stands for the count, and a step need not read the rest. */
function isUnchanged(file: number, end: number, version: number, previous: string | undefined): boolean {
  if (version === 0 || end === 0) return version === 0 && end === 0;
  if (previous === undefined) return linesOf(readRange(file, 0, end)).length === version;
  return linesOf(readRange(file, lineStart(file, end - 1), end))[0] === previous;
}

/** Null for a file that is not ours, or holds no whole record. */
async function storedId(folder: string, key: string): Promise<string | null> {
  const path = join(folder, key + JOURNAL);
  const file = await open(path);
  try {
    if (lineStart(file.fd, (await file.stat()).size) === 0) return null;
  } finally {
    await file.close();
  }
  const id: string = isHashed(key) ? JSON.parse(readFileSync(path + ID, "utf8")) : idOf(key);
  return keyOf(id) === key ? id : null;
}

async function makeFolder(folder: string): Promise<void> {
  const first = await mkdir(folder, { recursive: true, mode: OWNER_ONLY.folder });
  if (first === undefined) return;
  for (let made = folder; made.length >= first.length; made = dirname(made)) await flushFolder(dirname(made));
}

/** A new or removed name is durable only once its folder is. Windows cannot flush a folder. */
async function flushFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}

function ifMissing<T>(value: T): (error: NodeJS.ErrnoException) => T {
  return (error) => {
    if (error.code === "ENOENT") return value;
    throw error;
  };
}
