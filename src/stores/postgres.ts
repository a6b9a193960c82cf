/**
 * Two tables: a head for each conversation, and its records. An append is one statement, which moves the
 * head if it is where the writer left it and only then inserts. The head's row lock puts rival appends
 * and a delete in order. Records are `text`, since `jsonb` reorders keys and refuses NUL.
 */
import { createHash } from "node:crypto";
import { checkKeys, demand, invalidOption } from "../runtime/checks.ts";
import { checkId, conflict, type Store } from "../runtime/store.ts";
import { checkAppend } from "./arguments.ts";
import { keyOf } from "./key.ts";

/** What the store needs of a `Pool` from `pg`. */
export interface PostgresPool {
  query(
    text: string,
    values?: unknown[],
  ): Promise<{ rows: Record<string, unknown>[]; rowCount: number | null }>;
}

export interface PostgresStoreOptions {
  /** The tables are `<prefix>_conversations` and `<prefix>_records`. Default: `advisor_machine`. */
  prefix?: string;
}

/** Keeps conversations in PostgreSQL, whose tables it makes on first use. The pool stays the caller's to end. */
export function postgresStore(pool: PostgresPool, options: PostgresStoreOptions = {}): Store {
  // The value is not shown, since it may be a connection string with its password.
  if (typeof pool?.query !== "function")
    throw invalidOption("pool must be a Pool from the package pg. Install it with: npm install pg");
  checkKeys("", options, ["prefix"]);
  const { prefix = "advisor_machine" } = options;
  const isName = typeof prefix === "string" && /^[a-z_][a-z0-9_]{0,39}$/.test(prefix);
  demand(isName, "prefix", "up to 40 lower-case letters, digits and underscores", prefix);
  const heads = `${prefix}_conversations`;
  const records = `${prefix}_records`;

  let ready: Promise<void> | undefined;
  const query: PostgresPool["query"] = async (text, values) => {
    ready ??= createTables(pool, heads, records).catch((error: unknown) => {
      ready = undefined;
      throw error;
    });
    await ready;
    return pool.query(text, values);
  };

  const insert = `INSERT INTO ${records} (key, position, record) SELECT key, length - 1, $3 FROM head`;
  const start = `WITH head AS (
      INSERT INTO ${heads} (key, id, length, last_digest) VALUES ($1, $4, 1, $2)
      ON CONFLICT DO NOTHING RETURNING key, length
    ) ${insert}`;
  const extend = `WITH head AS (
      UPDATE ${heads} SET length = length + 1, last_digest = $2
      WHERE key = $1 AND length = $4 AND last_digest = coalesce($5, last_digest) RETURNING key, length
    ) ${insert}`;

  return {
    locate: (id) => `table ${records}, key ${keyOf(id)}`,

    async read(id) {
      checkId(id);
      const { rows } = await query(`SELECT record FROM ${records} WHERE key = $1 ORDER BY position`, [
        keyOf(id),
      ]);
      return rows.map(({ record }) => record as string);
    },

    async append(id, version, record, previous) {
      checkAppend(id, version, record);
      const values = [keyOf(id), digestOf(record), record];
      const { rowCount } = await (version === 0
        ? query(start, [...values, JSON.stringify(id)])
        : query(extend, [...values, version, previous === undefined ? null : digestOf(previous)]));
      if (rowCount !== 1) throw conflict(id);
    },

    async list() {
      const { rows } = await query(`SELECT id FROM ${heads}`);
      return rows.map(({ id }): string => JSON.parse(id as string)).sort();
    },

    async delete(id) {
      checkId(id);
      await query(`DELETE FROM ${heads} WHERE key = $1`, [keyOf(id)]);
    },
  };
}

function digestOf(record: string): string {
  return createHash("sha256").update(record).digest("base64");
}

async function createTables(pool: PostgresPool, heads: string, records: string): Promise<void> {
  // Asking first lets a role that may not create tables use those that were made for it.
  const { rows } = await pool.query("SELECT to_regclass($1) AS found", [records]);
  if (rows[0]?.found) return;
  // One transaction. Without the lock, IF NOT EXISTS fails when two processes start together.
  await pool.query(`
    SELECT pg_advisory_xact_lock(hashtext('${records}'));
    CREATE TABLE IF NOT EXISTS ${heads} (
      key text COLLATE "C" PRIMARY KEY,
      id text NOT NULL,
      length integer NOT NULL,
      last_digest text NOT NULL
    );
    CREATE TABLE IF NOT EXISTS ${records} (
      key text COLLATE "C" NOT NULL REFERENCES ${heads} ON DELETE CASCADE,
      position integer NOT NULL,
      record text NOT NULL,
      PRIMARY KEY (key, position)
    )`);
}
