import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ConversationError, type OpenOptions, openConversation, type Store } from "advisor-machine";
import { fileStore } from "advisor-machine/stores/file";
import { createSimulator, type SimulatorOptions } from "advisor-machine/testing";
import { onTestFinished } from "vitest";
import { CHECKING, clientOf, tool } from "../support/harness.ts";

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "advisor-machine-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A store as a user would write one. */
export function memoryStore(journals = new Map<string, string[]>()): Store {
  return {
    read: async (id) => [...(journals.get(id) ?? [])],
    async append(id, version, record, previous) {
      const records = journals.get(id) ?? [];
      if (records.length !== version || (previous !== undefined && previous !== records.at(-1)))
        throw new ConversationError("conflict", `${id} has changed.`);
      journals.set(id, [...records, record]);
    },
    list: async () => [...journals.keys()].sort(),
    delete: async (id) => void journals.delete(id),
  };
}

/** A simulator, and a way to open the conversation `chat` against it again and again. */
export function durable(
  script: SimulatorOptions["script"],
  store = fileStore(temporaryFolder()),
  endpoint: SimulatorOptions = {},
) {
  const simulator = createSimulator({ script, ...endpoint });
  const ran: string[] = [];
  const read = tool("read", (_, { toolUse }) => {
    ran.push(toolUse.id);
    return "contents";
  });
  const open = (options: Partial<OpenOptions> = {}) =>
    openConversation({
      client: clientOf(simulator),
      model: CHECKING.model,
      advisor: { model: CHECKING.advisor },
      tools: [read],
      retry: { baseDelayMs: 0 },
      store,
      id: "chat",
      ...options,
    });
  return { simulator, store, ran, open };
}

export function entriesIn(records: readonly string[]) {
  return records.flatMap((record) => JSON.parse(record).entries);
}

/** The journal as a crash would have left it just after the first record with an entry of this type. */
export async function cutAfter(store: Store, type: string) {
  const records = await store.read("chat");
  const last = records.findIndex((record) => entriesIn([record]).some((entry) => entry.type === type));
  return memoryStore(new Map([["chat", records.slice(0, last + 1)]]));
}
