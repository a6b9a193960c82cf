/** What the Temporal adapter refuses before it needs a server. The rest is in `test/services`. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Client } from "@temporalio/client";
import { connectConversation, createActivities } from "advisor-machine/temporal";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { memoryStore, temporaryFolder } from "./harness.ts";

test("without Temporal's packages, the error names the one to install", async () => {
  const outfile = join(temporaryFolder(), "app.mjs");
  const contents = `
    import { connectConversation, createActivities } from "../../src/adapters/temporal/index.ts";
    const store = { read() {}, append() {} };
    const calls = [connectConversation({}), createActivities({ store, options() {} })];
    console.log(JSON.stringify(await Promise.all(calls.map((call) => call.catch((error) => error)))));`;
  await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    external: ["@temporalio/*"],
  });

  expect(JSON.parse(execFileSync(process.execPath, [outfile], { encoding: "utf8" }))).toMatchObject([
    { code: "missing_peer", message: expect.stringContaining("npm install @temporalio/client") },
    { code: "missing_peer", message: expect.stringContaining("npm install @temporalio/activity") },
  ]);
});

/** The client has no connection, since nothing here gets far enough to need one. */
function connect(options = {}) {
  const temporal = new Client({ connection: { plugins: [] } as never });
  return connectConversation({ temporal, taskQueue: "queue", store: memoryStore(), id: "chat", ...options });
}

test.each([
  [{ temporal: {} }, "temporal must be a Client"],
  [{ taskQueue: "" }, "taskQueue must be"],
  [{ store: {} }, "store must be"],
  [{ id: "" }, "id must be"],
  [{ heartbeatTimeoutMs: 10 }, "heartbeatTimeoutMs must be"],
  [{ commandsPerRun: 0 }, "commandsPerRun must be"],
  [{ model: "claude-sonnet-5" }, "There is no option model"],
])("connecting with %j is refused", async (options, message) => {
  await expect(connect(options)).rejects.toThrow(message);
});

test("an empty message, or one whose signal has fired, is not stored", async () => {
  const store = memoryStore();
  const conversation = await connect({ store });
  await expect(conversation.send(" ")).rejects.toMatchObject({ code: "invalid_input" });
  expect(await conversation.send("Hi.", { signal: AbortSignal.abort() })).toMatchObject({
    status: "aborted",
  });
  expect(await store.list()).toEqual([]);
});

test("activities need their options as a function", async () => {
  await expect(createActivities({ store: memoryStore(), options: {} })).rejects.toThrow(
    "options must be a function",
  );
});
