import { encodeRecord, readJournal } from "../history/journal.ts";
import { lengthOf } from "../history/log.ts";
import { demand } from "./checks.ts";
import { Conversation } from "./conversation.ts";
import { checkOptions, startingHistory } from "./logic.ts";
import type { ConversationOptions } from "./options.ts";
import type { Save } from "./save-effect.ts";

/** Append-only journals by conversation id. A record is one line of text, which the store does not read. */
export interface Store {
  /** The records in order; none for an unknown id. */
  read(id: string): Promise<string[]>;
  /**
   * Adds a record durably, if the journal holds exactly `version` records. Otherwise it writes
   * nothing, and rejects with a `ConversationError` whose code is `conflict`.
   */
  append(id: string, version: number, record: string): Promise<void>;
  list(): Promise<string[]>;
  delete(id: string): Promise<void>;
}

export interface OpenOptions extends ConversationOptions {
  store: Store;
  id: string;
}

/** The conversation stored under `id`, or a new one, which starts from `messages`. Opening writes nothing. */
export async function openConversation(options: OpenOptions): Promise<Conversation> {
  checkOptions(options, ["inspect", "store", "id"]);
  const { store, id } = options;
  demand(typeof store?.append === "function", "store", "a store, such as fileStore(dir)", store);
  demand(typeof id === "string" && id !== "", "id", "a string that is not empty", id);

  const records = await store.read(id);
  let version = records.length;
  const history =
    version > 0
      ? readJournal(records, `Conversation ${JSON.stringify(id)}`)
      : startingHistory(options.messages);
  const saved = version > 0 ? lengthOf(history.transcript) : 0;
  const save: Save = async (entries) => {
    await store.append(id, version, encodeRecord(version, entries));
    version += 1;
  };
  return new Conversation(options, history, { save, saved });
}
