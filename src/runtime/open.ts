import { readJournal } from "../history/journal.ts";
import { lengthOf } from "../history/log.ts";
import { ConversationError, messageOf } from "../protocol/errors.ts";
import { Conversation } from "./conversation.ts";
import { journalWriter } from "./journal-writer.ts";
import { checkOptions, startingHistory } from "./logic.ts";
import type { ConversationOptions } from "./options.ts";
import { checkId, checkStore, type Store } from "./store.ts";

export type { Store };

export interface OpenOptions extends ConversationOptions {
  store: Store;
  /** Any string that is not empty. */
  id: string;
}

/**
 * The conversation stored under `id`, or a new one, which starts from `messages`. Opening writes nothing
 * and takes no lock. Rejects with `store_failed`, `journal_damaged` or `journal_too_new` if it cannot read.
 */
export async function openConversation(options: OpenOptions): Promise<Conversation> {
  checkOptions(options, ["inspect", "store", "id"]);
  const { store, id } = options;
  checkStore(store);
  checkId(id);

  const name = `Conversation ${JSON.stringify(id)}${store.locate ? ` (${store.locate(id)})` : ""}`;
  const records = await readRecords(store, id, name);
  const isNew = records.length === 0;
  const history = isNew ? startingHistory(options.messages) : readJournal(records, name);
  return new Conversation(options, history, {
    save: journalWriter(store, id, records.length, records.at(-1)),
    saved: isNew ? 0 : lengthOf(history.transcript),
  });
}

async function readRecords(store: Store, id: string, name: string): Promise<string[]> {
  try {
    return await store.read(id);
  } catch (cause) {
    if (cause instanceof ConversationError) throw cause;
    throw new ConversationError("store_failed", `${name} could not be read: ${messageOf(cause)}.`, { cause });
  }
}
