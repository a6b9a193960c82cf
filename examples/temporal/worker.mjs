// Start as many as you like. Needs ANTHROPIC_API_KEY and DATABASE_URL; TEMPORAL_ADDRESS is optional.
import { fileURLToPath } from "node:url";
import Anthropic from "@anthropic-ai/sdk";
import { NativeConnection, Worker } from "@temporalio/worker";
import { postgresStore } from "advisor-machine/stores/postgres";
import { createActivities } from "advisor-machine/temporal";
import pg from "pg";

const client = new Anthropic();
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
pool.on("error", console.error);

const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
const worker = await Worker.create({
  connection,
  taskQueue: "conversations",
  workflowsPath: fileURLToPath(import.meta.resolve("advisor-machine/temporal/workflow")),
  activities: await createActivities({
    store: postgresStore(pool),
    options: () => ({
      client,
      model: "claude-sonnet-5-5",
      advisor: { model: "claude-opus-5-5", maxCalls: 6 },
      budgetUsd: 2,
    }),
  }),
  // An abort reaches a worker with its next heartbeat.
  maxHeartbeatThrottleInterval: "1 second",
});

await worker.run();
await connection.close();
await pool.end();
