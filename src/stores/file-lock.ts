/**
 * The lock is taken, used and released in one tick. No other code of this process can run in between, so
 * a tool that blocks the event loop cannot make a held lock go stale.
 */
import { mkdirSync, rmdirSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import lockfile, { type LockOptions } from "proper-lockfile";

const POLL_MS = 20;
/** A count rather than a deadline, which a blocked event loop would use up. */
const MAX_POLLS = 500;

const OPTIONS: LockOptions = {
  realpath: false,
  // The library's minimum. It is how long the lock of a killed process stands in the way.
  stale: 2000,
  // To probe the file system the library dates a new lock up to a second ahead, which would add to that wait.
  fs: { mkdirSync, rmdirSync, statSync, utimesSync: (): void => {} },
};

/** `work` must be synchronous. */
export async function withLock<T>(path: string, work: () => T): Promise<T> {
  for (let polls = 0; ; polls++) {
    let release: () => void;
    try {
      release = lockfile.lockSync(path, OPTIONS);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
      if (polls === MAX_POLLS) throw new Error(`${path}.lock stays locked`, { cause: error });
      await sleep(POLL_MS);
      continue;
    }
    try {
      return work();
    } finally {
      release();
    }
  }
}
