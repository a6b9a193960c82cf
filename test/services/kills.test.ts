import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileStore } from "advisor-machine/stores/file";
import { postgresStore } from "advisor-machine/stores/postgres";
import { callTool, consult, createSimulator, say, think } from "advisor-machine/testing";
import fc from "fast-check";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { durable, entriesIn } from "../stores/harness.ts";
import { runs } from "../support/arbitraries.ts";
import { blocksIn } from "../support/harness.ts";
import { type Program, program } from "./processes.ts";
import { end, type Server, startPostgres } from "./servers.ts";

const KILLS_PER_CONVERSATION = 10;

let startVictim: Program;
let postgres: Server;
let pool: pg.Pool;
let folder: string;
beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "advisor-machine-kills-"));
  startVictim = await program(new URL("victim.ts", import.meta.url));
  postgres = await startPostgres();
  pool = new pg.Pool({ connectionString: postgres.address });
}, 120_000);
afterAll(async () => {
  await pool?.end();
  await postgres?.stop();
  rmSync(folder, { recursive: true, force: true });
});

function script({ step }) {
  if (step === 0)
    return [think("Hm."), consult("Advice.", { delayMs: 3 }), say("Noted."), callTool("work", { ms: 1 })];
  return step === 1 ? [callTool("work", { ms: 2 }), callTool("work", { ms: 9 })] : [say("Done.")];
}

/** Kills the process `delayMs` after it has told of so many steps, of which the first is its opening. */
async function kill(job, steps: number, delayMs: number) {
  const child = startVictim(job);
  let heard = 0;
  await new Promise((resolve, reject) => {
    child.on("message", () => ++heard === steps && resolve(undefined));
    child.on("exit", (code) => reject(new Error(`The process ended by itself, with code ${code}.`)));
  });
  await sleep(delayMs);
  await end(child, "SIGKILL");
  expect(child.signalCode).toBe("SIGKILL");
}

function notesIn(log: string, key: string) {
  const lines = readFileSync(log, "utf8").split("\n").slice(0, -1);
  return lines.flatMap((line) => JSON.parse(line)[key] ?? []);
}

test.concurrent("a tool that blocks the event loop for a minute harms neither its conversation nor another", async () => {
  const simulator = createSimulator({
    script: [callTool("work", { ms: 0 }), callTool("block", { ms: 60_000 }), say("Awake.")],
  });
  const server = await simulator.listen();
  const child = startVictim({
    baseURL: server.url,
    folder,
    id: "blocked",
    log: join(folder, "blocked"),
    turns: 1,
  });
  const exited = once(child, "exit");
  await new Promise((resolve) =>
    child.on("message", (message) => message === "blocking" && resolve(undefined)),
  );

  const { open } = durable([], fileStore(folder));
  expect((await open({ id: "blocked" })).toolCalls.map(({ name }) => name)).toContain("block");
  expect(await (await open({ id: "neighbour" })).send("Hello.")).toMatchObject({ status: "completed" });

  expect(await exited).toEqual([0, null]);
  await server.close();
  const conversation = await open({ id: "blocked" });
  expect(await conversation.resume()).toMatchObject({ status: "completed", text: "Awake." });
  expect(blocksIn(conversation.messages).filter(({ is_error }) => is_error)).toEqual([]);
}, 300_000);

test.concurrent.each([
  [200, "files"],
  [50, "PostgreSQL"],
])(
  "%i SIGKILLs at random moments on %s lose no committed block and repeat no tool",
  async (kills, kind) => {
    const store = kind === "files" ? fileStore(folder) : postgresStore(pool);
    const place = kind === "files" ? { folder } : { database: postgres.address };
    const moment = fc.noBias(fc.tuple(fc.integer({ min: 1, max: 12 }), fc.nat(20)));
    const lives = fc.array(moment, { minLength: KILLS_PER_CONVERSATION, maxLength: KILLS_PER_CONVERSATION });
    const lastEntries = new Set<string>();

    for (const [number, moments] of fc.sample(lives, runs(kills / KILLS_PER_CONVERSATION)).entries()) {
      const simulator = createSimulator({ script });
      const server = await simulator.listen();
      const id = `${kind} ${number}`;
      const job = { ...place, baseURL: server.url, id, log: join(folder, `${id}.log`) };
      const reopen = () => durable([], store).open({ id });
      writeFileSync(job.log, "");
      let earlier: string[] = [];

      for (const [steps, delayMs] of moments) {
        await kill(job, steps, delayMs);
        const records = await store.read(id);
        const { messages } = await reopen();
        expect(records.slice(0, earlier.length)).toEqual(earlier);
        expect(records.length).toBeGreaterThanOrEqual(notesIn(job.log, "records").at(-1) ?? 0);
        expect(messages.length).toBeGreaterThanOrEqual(notesIn(job.log, "messages").at(-1) ?? 0);
        // Whatever the endpoint has been sent was committed.
        const sent = simulator.requests.at(-1)?.messages ?? [];
        expect(messages.slice(0, sent.length)).toEqual(sent);
        lastEntries.add(entriesIn(records).at(-1)?.type);
        earlier = records;
      }

      expect(await once(startVictim({ ...job, turns: 1 }), "exit")).toEqual([0, null]);
      await server.close();
      const ran = notesIn(job.log, "ran");
      const answered = blocksIn((await reopen()).messages).map(({ tool_use_id }) => tool_use_id);
      expect(new Set(ran).size).toBe(ran.length);
      expect(answered).toEqual(expect.arrayContaining(ran));
      expect(simulator.refusals).toEqual([]);
    }
    expect([...lastEntries]).toEqual(expect.arrayContaining(["request", "toolsStarted"]));
  },
  1_200_000,
);
