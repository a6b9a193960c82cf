/** A Temporal worker. It tells its parent what happens, and can die or fail at a chosen append. */
import { setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { postgresStore } from "advisor-machine/stores/postgres";
import { createActivities } from "advisor-machine/temporal";
import pg from "pg";
import { CHECKING, manualTool, tool } from "../support/harness.ts";

const { address, database, baseURL, taskQueue, codePath } = JSON.parse(process.argv[2]);
Runtime.install({
  logger: new DefaultLogger("ERROR", ({ message }) => process.send({ type: "log", message })),
});
process.on("disconnect", () => process.exit());

/** The next append whose record holds the text `at` fails `before` or `after` it is written. */
let fault: { at: string; when: "before" | "after" } | undefined;
process.on("message", (message) => {
  fault = message;
  process.send({ type: "armed" });
});
const postgres = postgresStore(new pg.Pool({ connectionString: database }));
const store = {
  ...postgres,
  async append(id, version, record, previous) {
    const when = fault && record.includes(fault.at) ? fault.when : undefined;
    if (when) fault = undefined;
    if (when !== "before") await postgres.append(id, version, record, previous);
    if (when) throw new Error("connection lost");
  },
};

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowBundle: { codePath },
  maxHeartbeatThrottleInterval: 200,
  stickyQueueScheduleToStartTimeout: 1000,
  activities: await createActivities({
    store,
    options: (id) => ({
      client: new Anthropic({ apiKey: "SECRET-key", baseURL }),
      model: CHECKING.model,
      advisor: { model: CHECKING.advisor },
      tools: [
        tool("read", async ({ bytes = 1, ms = 0 }, { signal }) => {
          process.send({ type: "ran", id });
          await sleep(ms, undefined, { signal });
          return "r".repeat(bytes);
        }),
        manualTool("approve"),
      ],
    }),
    onEvent: ({ type }, id) => type !== "text" && process.send({ type, id }),
  }),
});
process.send({ type: "ready" });
await worker.run();
process.exit();
