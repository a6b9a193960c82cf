/** The cost of a step and of opening, by store and by length. Lengths take turns, so that noise hits all alike. */
import { fileStore } from "advisor-machine/stores/file";
import { postgresStore } from "advisor-machine/stores/postgres";
import pg from "pg";
import { endpoint, MESSAGES_PER_TURN, open, QUESTION, STEPS_PER_TURN } from "./workload.ts";

const LENGTHS = [100, 1000, 10_000];
const OPENINGS = 31;
const TURNS = 25;

const { folder, database } = JSON.parse(process.argv[2]);
const pool = new pg.Pool({ connectionString: database });
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function time(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Also in this process's CPU time, which other work on the machine disturbs less. */
async function timeBoth(wall: number[], cpu: number[], work: () => unknown): Promise<void> {
  const start = process.cpuUsage();
  wall.push(await time(work));
  const { user, system } = process.cpuUsage(start);
  cpu.push((user + system) / 1000);
}

/** The records of one conversation as they stood at each length. */
async function grow(): Promise<string[][]> {
  const records: string[] = [];
  const store = { read: async () => [], append: async (_id, _version, record) => void records.push(record) };
  const conversation = await open(store as never, "source");
  const journals = [];
  for (let length = MESSAGES_PER_TURN; journals.length < LENGTHS.length; length += MESSAGES_PER_TURN) {
    await conversation.send(QUESTION);
    if (LENGTHS.includes(length)) journals.push([...records]);
  }
  return journals;
}

async function measure(name: string, store, journals: string[][]) {
  const rows = [];
  for (const [index, records] of journals.entries()) {
    const id = String(LENGTHS[index]);
    for (const [version, record] of records.entries())
      await store.append(id, version, record, records[version - 1]);
    rows.push({
      id,
      read: [],
      parse: [],
      open: [],
      parseCpu: [],
      openCpu: [],
      step: [],
      append: [],
      bytes: [],
    });
  }

  for (let round = 0; round < OPENINGS; round++) {
    for (const row of rows) {
      let lines: string[];
      row.read.push(await time(async () => (lines = await store.read(row.id))));
      await timeBoth(row.parse, row.parseCpu, () => lines.map((line) => JSON.parse(line)));
      await timeBoth(row.open, row.openCpu, () => open(store, row.id));
    }
  }

  const written = { ms: 0, bytes: 0 };
  const append = async (id, version, record, previous) => {
    written.ms += await time(() => store.append(id, version, record, previous));
    written.bytes += Buffer.byteLength(record);
  };
  const conversations = await Promise.all(rows.map(({ id }) => open({ ...store, append }, id)));
  // The first turn sends the whole history, to start the thread.
  for (const conversation of conversations) await conversation.send(QUESTION);
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [index, row] of rows.entries()) {
      endpoint.ms = written.ms = written.bytes = 0;
      const total = await time(() => conversations[index].send(QUESTION));
      row.step.push((total - endpoint.ms) / STEPS_PER_TURN);
      row.append.push(written.ms / STEPS_PER_TURN);
      row.bytes.push(written.bytes / STEPS_PER_TURN);
    }
  }

  return rows.map(({ id, ...samples }, index) => ({
    store: name,
    messages: Number(id),
    journalBytes: Buffer.byteLength(journals[index].join("\n")),
    ...Object.fromEntries(Object.entries(samples).map(([key, values]) => [key, median(values as number[])])),
  }));
}

const journals = await grow();
const rows = [
  ...(await measure("File", fileStore(folder), journals)),
  ...(await measure("PostgreSQL", postgresStore(pool), journals)),
];
await pool.end();
process.send(rows, () => process.exit());
