import { postgresStore } from "advisor-machine/stores/postgres";
import { callTool, say } from "advisor-machine/testing";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { durable, entriesIn } from "../stores/harness.ts";
import { behavesAsStore } from "../stores/store-behaviour.ts";
import { tool } from "../support/harness.ts";
import { type Server, startPostgres } from "./servers.ts";

let server: Server;
let tables = 0;
beforeAll(async () => {
  server = await startPostgres();
}, 120_000);
afterAll(() => server?.stop());

function connect(address = server.address) {
  const pool = new pg.Pool({ connectionString: address });
  onTestFinished(() => pool.end());
  return pool;
}

describe("as a store", () => {
  behavesAsStore(() => {
    const prefix = `test_${tables++}`;
    return () => postgresStore(connect(), { prefix });
  });
});

test("stores that start together make their tables once", async () => {
  const stores = Array.from({ length: 8 }, () => postgresStore(connect()));
  await Promise.all(stores.map((store, index) => store.append(`chat ${index}`, 0, "{}")));
  expect(await stores[0].list()).toHaveLength(8);
});

test("a role that may not create tables works once they are made for it", async () => {
  const admin = connect();
  await admin.query("REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE app LOGIN");
  const store = postgresStore(connect(server.address.replace("test@", "app@")), { prefix: "granted" });
  await expect(durable([], store).open()).rejects.toMatchObject({
    code: "store_failed",
    cause: { code: "42501" },
  });

  await postgresStore(admin, { prefix: "granted" }).list();
  await admin.query(`GRANT SELECT, INSERT, UPDATE, DELETE ON granted_conversations TO app;
    GRANT SELECT, INSERT ON granted_records TO app`);
  expect(await (await durable([], store).open()).send("Go.")).toMatchObject({ status: "completed" });
  await store.delete("chat");
  expect((await admin.query("SELECT 1 FROM granted_records")).rowCount).toBe(0);
});

test("an append that times out in the client and commits later is stored once", async () => {
  const pool = new pg.Pool({ connectionString: server.address, query_timeout: 2000 });
  onTestFinished(() => pool.end());
  const blocker = await connect().connect();
  const { open, store, simulator } = durable(
    [callTool("hold"), say("Done.")],
    postgresStore(pool, { prefix: "late" }),
  );
  const hold = tool("hold", async () => void (await blocker.query("BEGIN; LOCK late_conversations")));
  const conversation = await open({ tools: [hold] });

  await expect(conversation.send("Go.")).rejects.toMatchObject({ code: "store_failed" });
  expect(simulator.requests).toHaveLength(1);
  await blocker.query("COMMIT");
  blocker.release();

  expect(await conversation.resume()).toMatchObject({ text: "Done." });
  expect(entriesIn(await store.read("chat"))).toEqual(conversation.transcript);
});

test("damage is an error that names the table, the key and the record", async () => {
  const pool = connect();
  const { open } = durable([], postgresStore(pool, { prefix: "damaged" }));
  await (await open()).send("Go.");
  await pool.query("UPDATE damaged_records SET record = 'x' WHERE position = 1");
  await expect(open()).rejects.toThrow("(table damaged_records, key chat) is damaged at record 2");
});

test("a wrong pool or prefix is refused", () => {
  expect(() => postgresStore(server.address)).toThrow("npm install pg");
  expect(() => postgresStore(connect(), { prefix: "a; b" })).toThrow("prefix must be");
});
