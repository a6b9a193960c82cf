// node send.mjs CONVERSATION MESSAGE. Needs DATABASE_URL; TEMPORAL_ADDRESS is optional.
import { Client, Connection } from "@temporalio/client";
import { postgresStore } from "advisor-machine/stores/postgres";
import { connectConversation } from "advisor-machine/temporal";
import pg from "pg";

const [id = "example", message = "Build a worker pool."] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS });

const conversation = await connectConversation({
  temporal: new Client({ connection }),
  taskQueue: "conversations",
  store: postgresStore(pool),
  id,
});
console.log((await conversation.send(message)).text);
console.log(await conversation.state());

await connection.close();
await pool.end();
