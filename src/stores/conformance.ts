/** The laws of a `Store`, as plain functions that any test runner can call, or none. */
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { isConflict, type Store } from "../runtime/store.ts";

export interface ConformanceCase {
  name: string;
  /** Rejects if the store breaks the law. */
  run(): Promise<void>;
}

/** `store` and `other` are two handles on the same storage. `id` is new, and so is any id that contains it. */
type Law = (store: Store, other: Store, id: string) => Promise<void>;

async function write(store: Store, id: string, records: readonly string[]): Promise<void> {
  for (const [version, record] of records.entries())
    await store.append(id, version, record, records[version - 1]);
}

function refuses(append: Promise<void>): Promise<void> {
  return assert.rejects(
    append,
    isConflict,
    "The append must reject with a ConversationError of code conflict.",
  );
}

async function listed(store: Store, id: string): Promise<string[]> {
  return (await store.list()).filter((found) => found.includes(id));
}

async function race(stores: Store[], id: string, before: string[]): Promise<void> {
  const rivals = Array.from({ length: 8 }, (_, index) =>
    (stores[index % stores.length] as Store).append(id, before.length, `"rival ${index}"`, before.at(-1)),
  );
  const outcomes = await Promise.allSettled(rivals);
  const winner = outcomes.findIndex(({ status }) => status === "fulfilled");
  assert.notEqual(winner, -1, "One append must win.");
  for (const [index, rival] of rivals.entries()) if (index !== winner) await refuses(rival);
  assert.deepEqual(await stores[0]?.read(id), [...before, `"rival ${winner}"`]);
}

const LAWS: Record<string, Law> = {
  async "an unknown id has no records, and reading does not create it"(store, _, id) {
    assert.deepEqual(await store.read(id), []);
    assert.deepEqual(await listed(store, id), []);
  },

  async "records come back in order, also through another handle"(store, other, id) {
    const records = Array.from({ length: 25 }, (_, index) => `{"n":${index}}`);
    await write(store, id, records);
    assert.deepEqual(await store.read(id), records);
    assert.deepEqual(await other.read(id), records);
  },

  async "a record is kept character for character"(store, other, id) {
    const records = [
      JSON.stringify({ text: "NUL \0, astral 😀𝒳, half a pair \ud83d, breaks \n\r\u2028\u0085, \ufeff" }),
      '{"z":1,  "a":1.0, "z":2, "sql":"\'; -- $1 \\\\"}',
      JSON.stringify("é😀".repeat(500_000)),
      '"after the large one"',
    ];
    await write(store, id, records);
    assert.ok((await other.read(id)).join("\n") === records.join("\n"), "The records came back changed.");
  },

  async "an append at any other version is a conflict, and writes nothing"(store, other, id) {
    await refuses(store.append(id, 1, '"early"', '"none"'));
    assert.deepEqual(await listed(store, id), []);
    await write(store, id, ['"a"', '"b"']);
    await refuses(other.append(id, 0, '"x"'));
    await refuses(other.append(id, 1, '"x"', '"a"'));
    await refuses(other.append(id, 3, '"x"', '"c"'));
    assert.deepEqual(await store.read(id), ['"a"', '"b"']);
  },

  async "without the previous record, the count decides"(store, other, id) {
    await store.append(id, 0, '"a"');
    await other.append(id, 1, '"b"');
    await refuses(store.append(id, 1, '"x"'));
    await refuses(store.append(id, 3, '"x"'));
    assert.deepEqual(await store.read(id), ['"a"', '"b"']);
  },

  async "an append that is sent twice is stored once"(store, _, id) {
    await write(store, id, ['"a"', '"b"']);
    await refuses(store.append(id, 1, '"b"', '"a"'));
    assert.deepEqual(await store.read(id), ['"a"', '"b"']);
  },

  async "of writers that race to start a journal, one wins"(store, other, id) {
    await race([store, other], id, []);
  },

  async "of writers that race to extend a journal, one wins"(store, other, id) {
    await write(store, id, ['"a"']);
    await race([store, other], id, ['"a"']);
  },

  async "any string is an id, and no two share a journal"(store, other, id) {
    const odd = ["a", "A", "a ", "a.", "%41", "a/b", "a\\b", "/../x", "\0", "\n", "'", "é", "e\u0301", "😀"];
    const long = Array.from({ length: 300 }, () => randomUUID()).join("");
    const ids = [...odd, "\ud83d", "\ud83e", `${long}a`, `${long}A`].map((end) => id + end);
    for (const [index, each] of ids.entries()) await store.append(each, 0, String(index));
    for (const [index, each] of ids.entries()) assert.deepEqual(await other.read(each), [String(index)]);
    assert.deepEqual(await listed(other, id), ids.toSorted());
  },

  async "deleting removes one journal, and may be repeated"(store, other, id) {
    await write(store, id, ['"a"', '"b"']);
    await write(store, `${id}-kept`, ['"c"']);
    await other.delete(id);
    await other.delete(id);
    assert.deepEqual(await store.read(id), []);
    assert.deepEqual(await listed(store, id), [`${id}-kept`]);
    assert.deepEqual(await store.read(`${id}-kept`), ['"c"']);
  },

  async "a stale writer cannot bring back a deleted journal"(store, other, id) {
    await write(store, id, ['"a"']);
    await other.delete(id);
    await refuses(store.append(id, 1, '"b"', '"a"'));
    assert.deepEqual(await listed(store, id), []);
  },

  async "a stale writer cannot join a new journal of the same id and length"(store, other, id) {
    await write(store, id, ['"old"']);
    await other.delete(id);
    await write(other, id, ['"new"']);
    await refuses(store.append(id, 1, '"stale"', '"old"'));
    assert.deepEqual(await store.read(id), ['"new"']);
  },

  async "a delete that races with an append leaves nothing behind"(store, other, id) {
    for (let round = 0; round < 10; round++) {
      await write(store, id, [`"a${round}"`]);
      const append = store
        .append(id, 1, '"b"', `"a${round}"`)
        .catch((error: unknown) => assert.ok(isConflict(error)));
      await Promise.all([append, other.delete(id)]);
      assert.deepEqual(await store.read(id), []);
    }
  },
};

/**
 * One case for each law. Every call of `connect` must give a handle on the same storage. That need not be
 * empty: a case uses ids of its own, and deletes them.
 */
export function storeConformance(connect: () => Store | Promise<Store>): ConformanceCase[] {
  return Object.entries(LAWS).map(([name, law]) => ({
    name,
    async run() {
      const store = await connect();
      const id = `conformance-${randomUUID()}`;
      try {
        await law(store, await connect(), id);
      } finally {
        for (const used of await listed(store, id)) await store.delete(used);
      }
    },
  }));
}
