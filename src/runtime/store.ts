import { ConversationError } from "../protocol/errors.ts";
import { demand } from "./checks.ts";

/**
 * Append-only journals by conversation id. An id is any string that is not empty. A record is one line
 * of well-formed text without NUL, which the store does not interpret. No two records are alike.
 */
export interface Store {
  /** The records in order; none for an unknown id. */
  read(id: string): Promise<string[]>;
  /**
   * Adds a record durably, if the journal is as its writer last saw it: it holds `version` records, and
   * the last is `previous`, where that is given. Otherwise it writes nothing, and rejects with a
   * `ConversationError` whose code is `conflict`. After any other failure the record may be there or not.
   *
   * The count alone would let a stale writer into a journal that was deleted and has grown again.
   */
  append(id: string, version: number, record: string, previous?: string): Promise<void>;
  /** The ids of the journals that hold a record, sorted as by `Array.prototype.sort`. */
  list(): Promise<string[]>;
  /** Removes a journal, if there is one. */
  delete(id: string): Promise<void>;
  /** Where a journal is kept, such as its path, for error messages. */
  locate?(id: string): string;
}

export function checkId(id: string): void {
  demand(typeof id === "string" && id !== "", "id", "a string that is not empty", id);
}

export function checkStore(store: Store): void {
  const isStore = typeof store?.read === "function" && typeof store.append === "function";
  demand(isStore, "store", "a store, such as fileStore(dir)", store);
}

export function conflict(id: string): ConversationError {
  return new ConversationError(
    "conflict",
    `Conversation ${JSON.stringify(id)} was changed or deleted by another writer. Open it again to go on.`,
  );
}

export function isConflict(error: unknown): boolean {
  return error instanceof ConversationError && error.code === "conflict";
}
