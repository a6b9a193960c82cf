/** One of the processes that run many conversations at once on PostgreSQL. */
import { once } from "node:events";
import { postgresStore } from "advisor-machine/stores/postgres";
import pg from "pg";
import { open, QUESTION, STEPS_PER_TURN } from "./workload.ts";

const { database, name, conversations, turns } = JSON.parse(process.argv[2]);
const pool = new pg.Pool({ connectionString: database });
const store = postgresStore(pool, { prefix: "crowd" });
await store.list();
process.send("ready");
await once(process, "message");

let steps = 0;
await Promise.all(
  Array.from({ length: conversations }, async (_, index) => {
    const conversation = await open(store, `${name}-${index}`);
    for (let turn = 0; turn < turns; turn++) {
      const { status } = await conversation.send(QUESTION);
      if (status !== "completed") throw new Error(`A turn ended as ${status}.`);
      steps += STEPS_PER_TURN;
    }
  }),
);
await pool.end();
process.send(steps, () => process.exit());
