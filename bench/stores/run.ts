/** `npx tsx bench/stores/run.ts` prints the figures of `docs/durability.md`. It starts its own PostgreSQL. */
import type { ChildProcess } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { program } from "../../test/services/processes.ts";
import { startPostgres } from "../../test/services/servers.ts";

const CROWD = { processes: 2, conversations: 250, turns: 10 };

function answerOf(child: ChildProcess) {
  return new Promise((resolve, reject) => {
    child
      .once("message", resolve)
      .once("close", (code) => reject(new Error(`A process ended with ${code}.`)));
  });
}

function printTable(rows: object[], columns: Record<string, (row) => unknown>): void {
  const line = (cells: unknown[]) => console.log(`| ${cells.join(" | ")} |`);
  console.log();
  line(["Store", "Messages", ...Object.keys(columns)]);
  line(["---", "---:", ...Object.keys(columns).map(() => "---:")]);
  for (const row of rows)
    line([row.store, row.messages.toLocaleString("en"), ...Object.values(columns).map((cell) => cell(row))]);
}

async function measureLengths(folder: string, database: string): Promise<void> {
  const start = await program(new URL("lengths.ts", import.meta.url));
  const rows = (await answerOf(start({ folder, database }))) as object[];
  printTable(rows, {
    "Step, ms": ({ step }) => step.toFixed(2),
    "Of that in the store, ms": ({ append }) => append.toFixed(2),
    "Bytes written": ({ bytes }) => Math.round(bytes).toLocaleString("en"),
  });
  printTable(rows, {
    "Journal, MB": ({ journalBytes }) => (journalBytes / 1e6).toFixed(1),
    "Opening, ms": ({ open }) => open.toFixed(1),
    "Reading alone, ms": ({ read }) => read.toFixed(1),
    "`JSON.parse`, ms": ({ parse }) => parse.toFixed(1),
    "Opening / parse": ({ open, parse }) => (open / parse).toFixed(1),
    "The same in CPU time": ({ openCpu, parseCpu }) => (openCpu / parseCpu).toFixed(1),
  });
}

async function measureCrowd(database: string): Promise<void> {
  const start = await program(new URL("crowd.ts", import.meta.url));
  const children = Array.from({ length: CROWD.processes }, (_, name) => start({ ...CROWD, database, name }));
  await Promise.all(children.map(answerOf));
  const began = performance.now();
  for (const child of children) child.send("go");
  const steps = ((await Promise.all(children.map(answerOf))) as number[]).reduce((sum, more) => sum + more);
  const rate = Math.round(steps / ((performance.now() - began) / 1000));
  const count = CROWD.processes * CROWD.conversations;
  console.log(
    `\n${count} conversations from ${CROWD.processes} processes: ${steps} steps, ${rate} a second.`,
  );
}

const postgres = await startPostgres();
const folder = mkdtempSync(join(tmpdir(), "advisor-machine-bench-"));
try {
  console.log(
    `Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}, load ${loadavg()[0].toFixed(1)}`,
  );
  await measureLengths(folder, postgres.address);
  await measureCrowd(postgres.address);
} finally {
  await postgres.stop();
  rmSync(folder, { recursive: true, force: true });
}
