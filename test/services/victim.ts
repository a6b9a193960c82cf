/** Works on a conversation until it is killed. What it does, it first notes in a log that outlives it. */
import { appendFileSync } from "node:fs";
import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import { openConversation } from "advisor-machine";
import { fileStore } from "advisor-machine/stores/file";
import { postgresStore } from "advisor-machine/stores/postgres";
import { CHECKING, tool } from "../support/harness.ts";

const { baseURL, folder, database, id, log, turns = Infinity } = JSON.parse(process.argv[2]);
const note = (fact: object) => appendFileSync(log, `${JSON.stringify(fact)}\n`);
const store = database
  ? postgresStore(new (await import("pg")).default.Pool({ connectionString: database }))
  : fileStore(folder);

process.on("disconnect", () => process.exit());
process.send("opening");
const conversation = await openConversation({
  client: new Anthropic({ apiKey: "test", baseURL }),
  model: CHECKING.model,
  advisor: { model: CHECKING.advisor },
  tools: [
    tool("work", async ({ ms }, { toolUse }) => {
      note({ ran: toolUse.id });
      await sleep(ms);
      return "x".repeat(ms * 2000);
    }),
    tool("block", async ({ ms }) => {
      await sleep(0);
      await nextTick();
      process.send("blocking");
      return Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    }),
  ],
  id,
  store: {
    ...store,
    async append(id, version, ...rest) {
      await store.append(id, version, ...rest);
      note({ records: version + 1 });
      process.send("appended");
    },
  },
});

if (conversation.transcript.length > 0) await conversation.resume();
for (let turn = 0; turn < turns; turn++) {
  await conversation.send("Go on.");
  note({ messages: conversation.messages.length });
}
process.exit();
