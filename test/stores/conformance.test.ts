import { storeConformance } from "advisor-machine/stores/conformance";
import { expect, test } from "vitest";
import { memoryStore } from "./harness.ts";

async function brokenLaws(store) {
  const broken: string[] = [];
  for (const { name, run } of storeConformance(() => store)) await run().catch(() => broken.push(name));
  return broken;
}

test("a correct store passes, and is left as it was found", async () => {
  const store = memoryStore(new Map([["mine", ["{}"]]]));
  expect(await brokenLaws(store)).toEqual([]);
  expect(await store.list()).toEqual(["mine"]);
});

test.each([
  [
    "checks no version",
    (store) => ({ append: async (id, _, record) => store.append(id, (await store.read(id)).length, record) }),
    "an append at any other version is a conflict, and writes nothing",
  ],
  [
    "checks the count alone",
    (store) => ({ append: (id, version, record) => store.append(id, version, record) }),
    "a stale writer cannot join a new journal of the same id and length",
  ],
  [
    "checks and writes in two steps",
    (store, journals) => ({
      async append(id, version, record, previous) {
        const records = await store.read(id);
        await memoryStore(new Map([[id, records]])).append(id, version, record, previous);
        journals.set(id, [...records, record]);
      },
    }),
    "of writers that race to extend a journal, one wins",
  ],
  [
    "parses its records",
    (store) => ({
      read: async (id) => (await store.read(id)).map((line) => JSON.stringify(JSON.parse(line))),
    }),
    "a record is kept character for character",
  ],
  [
    "ignores the case of ids",
    (store) => ({
      read: (id) => store.read(id.toLowerCase()),
      append: (id, ...rest) => store.append(id.toLowerCase(), ...rest),
    }),
    "any string is an id, and no two share a journal",
  ],
])("a store that %s fails", async (_, flaw, law) => {
  const journals = new Map();
  const store = memoryStore(journals);
  expect(await brokenLaws({ ...store, ...flaw(store, journals) })).toContain(law);
});
