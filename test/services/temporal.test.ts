import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import type { Store } from "advisor-machine";
import { postgresStore } from "advisor-machine/stores/postgres";
import { connectConversation } from "advisor-machine/temporal";
import { callTool, consult, createSimulator, fail, say, stop } from "advisor-machine/testing";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
// An application has one copy of the SDK, and this checkout has two. The client is the one that the library loads.
import { Client, Connection } from "../../node_modules/@temporalio/client/lib/index.js";
import { durable, memoryStore } from "../stores/harness.ts";
import { outline } from "../support/harness.ts";
import { type Program, program } from "./processes.ts";
import { end, type Server, startPostgres, startTemporal } from "./servers.ts";

vi.setConfig({ testTimeout: 180_000 });

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const codePath = here("node_modules/.cache/workflow.js");
const FOREVER = { delayMs: 3_600_000 };

let postgres: Server;
let server: Server;
let pool: pg.Pool;
let store: Store;
let temporal: Client;
let spawnWorker: Program;
beforeAll(async () => {
  postgres = await startPostgres();
  server = await startTemporal();
  pool = new pg.Pool({ connectionString: postgres.address });
  store = postgresStore(pool);
  temporal = new Client({ connection: await Connection.connect({ address: server.address }) });
  spawnWorker = await program(new URL("worker.ts", import.meta.url));
  const { code } = await bundleWorkflowCode({
    workflowsPath: here("../../src/adapters/temporal/workflow.ts"),
    logger: new DefaultLogger("ERROR"),
    // The workflow must use the worker's copy of the SDK.
    webpackConfigHook(config) {
      config.resolve.modules = [here("node_modules")];
      return config;
    },
  });
  mkdirSync(here("node_modules/.cache"), { recursive: true });
  writeFileSync(codePath, code);
}, 240_000);
afterAll(async () => {
  await temporal?.connection.close();
  await pool?.end();
  await server?.stop();
  await postgres?.stop();
});

const until = (look: () => unknown) => vi.waitUntil(look, { timeout: 90_000, interval: 50 });
let scenes = 0;

/** A conversation with a simulator, a task queue and workers of its own. */
async function scene(script, { workers: count = 1, ...settings } = {}) {
  const id = `Chat ${scenes++}`;
  const simulator = createSimulator({ script, contextLimit: Number.MAX_SAFE_INTEGER, deltaCharacters: 1e6 });
  const endpoint = await simulator.listen();
  const job = {
    address: server.address,
    database: postgres.address,
    baseURL: endpoint.url,
    taskQueue: id,
    codePath,
  };
  const workers = Array.from({ length: count }, () => spawnWorker(job));
  onTestFinished(async () => {
    for (const worker of workers) await end(worker, "SIGKILL");
    await endpoint.close();
  });
  const heard = [];
  for (const worker of workers) worker.on("message", (message) => heard.push({ ...message, worker }));
  const all = (type: string) => heard.filter((message) => message.type === type);
  await until(() => all("ready").length === count);
  return {
    simulator,
    workers,
    all,
    next: (type: string) => until(() => all(type)[0]),
    conversation: await connectConversation({ temporal, taskQueue: id, store, id, ...settings }),
    stored: () => durable([], store).open({ id }),
  };
}

const inputsOf = ({ transcript }) =>
  transcript.flatMap((entry) => (entry.type === "input" ? entry.message.content : []));

/** Every payload in the history of the workflow's latest run, as text. */
async function payloadsOf({ workflow }) {
  const found: string[] = [];
  const visit = (value) => {
    if (value instanceof Uint8Array) found.push(Buffer.from(value).toString());
    else if (typeof value === "string") found.push(value);
    else if (value && typeof value === "object") Object.values(value).forEach(visit);
  };
  visit(await workflow.fetchHistory());
  return found;
}

test("a turn runs on a worker, its state is a query, and its words stay out of Temporal", async () => {
  const { conversation, stored } = await scene([consult(), callTool("read"), say("PRIVATE reply")]);

  const result = await conversation.send("PRIVATE \0 😀");

  expect(result).toEqual(await (await stored()).resume());
  expect(result).toMatchObject({ status: "completed", text: "PRIVATE reply" });
  expect(inputsOf(await stored())).toEqual(["PRIVATE \0 😀"]);
  expect(await conversation.state()).toEqual({
    pending: 0,
    progress: { turn: "idle", advisor: "available", costUsd: result.usage.costUsd },
  });
  expect((await payloadsOf(conversation)).join()).toContain("temporal-parcel-");
  expect((await payloadsOf(conversation)).join()).not.toContain("PRIVATE");
  expect((await store.list()).filter((id) => id.startsWith("temporal-parcel-"))).toEqual([]);
});

describe.each(["SIGKILL", "SIGTERM"] as const)("with two workers, one ended by %s", (signal) => {
  test("during a consult, the turn finishes on the other", async () => {
    const script = [
      callTool("read"),
      stop("tool_use"),
      consult("Paid for."),
      consult("Never.", FOREVER),
      stop(),
      say("Done."),
    ];
    const run = await scene(script, { workers: 2, heartbeatTimeoutMs: 3000 });
    const turn = run.conversation.send("Go.");
    const { worker } = await until(() => run.all("consultStarted")[1]);
    await until(async () => (await run.stored()).transcript.some(({ type }) => type === "consult"));
    await until(async () => (await run.conversation.state()).progress?.turn === "advisorPending");

    await end(worker, signal);

    expect(await turn).toMatchObject({ status: "completed", text: "Done." });
    await until(() => run.all("turnEnded").some((ended) => ended.worker !== worker));
    expect(run.all("ran")).toHaveLength(1);
    expect(outline((await run.stored()).messages)).toBe(
      "U[text] A[tool_use] U[tool_result] A[server_tool_use, advisor_tool_result] A[text]",
    );
    expect(run.simulator.refusals).toEqual([]);
  });
});

test("a worker that stalls and is overtaken runs no tool when it wakes", async () => {
  const script = [consult("Slow.", { delayMs: 2000 }), callTool("read"), stop("tool_use"), say("Done.")];
  const run = await scene(script, { workers: 2, heartbeatTimeoutMs: 3000 });
  const turn = run.conversation.send("Go.");
  const { worker } = await run.next("consultStarted");
  worker.kill("SIGSTOP");
  expect(await turn).toMatchObject({ text: "Done." });
  const { transcript } = await run.stored();

  worker.kill("SIGCONT");

  await until(() => run.all("usage").some((booked) => booked.worker === worker));
  await end(worker, "SIGTERM");
  expect(run.all("ran")).toEqual([]);
  expect((await run.stored()).transcript).toEqual(transcript);
});

test("a consult that outlasts the heartbeat timeout is not interrupted", async () => {
  const { conversation, simulator } = await scene([consult("Slow.", { delayMs: 7000 })], {
    heartbeatTimeoutMs: 3000,
  });
  expect(await conversation.send("Go.")).toMatchObject({ consults: [{ variant: "redacted" }] });
  expect(simulator.requests).toHaveLength(1);
});

test("a conversation of 20 MB works, with a message, a tool result and a reply each past Temporal's limit", async () => {
  const MB = 2 ** 20;
  const script = [callTool("read", { bytes: 8 * MB }), say("a".repeat(4 * MB)), stop(), say("Still here.")];
  const { conversation, stored, simulator } = await scene(script);

  expect((await conversation.send("u".repeat(8 * MB))).text.length).toBe(4 * MB);
  expect(await conversation.send("And now?")).toMatchObject({ text: "Still here." });

  expect(JSON.stringify((await stored()).messages).length).toBeGreaterThan(20 * MB);
  expect((await payloadsOf(conversation)).join().length).toBeLessThan(50_000);
  expect(simulator.refusals).toEqual([]);
});

test("an activity that is retried neither repeats nor loses a message or an answer", async () => {
  const script = ({ step }) => (step === 0 ? [callTool("approve")] : [say("Done.")]);
  const { conversation, workers, all, stored, simulator } = await scene(script);
  const faults = ['"claim"', '"type":"input"', '"type":"end"', '"reply"', '"type":"toolResult"'].flatMap(
    (at) => [
      { at, when: "before" },
      { at, when: "after" },
    ],
  );

  for (const [index, fault] of faults.entries()) {
    workers[0].send(fault);
    await until(() => all("armed")[index]);
    const { toolCalls } = await conversation.send("The same words.");
    const result = await conversation.submitToolResults([{ tool_use_id: toolCalls[0].id, content: "yes" }]);
    expect(result, JSON.stringify(fault)).toMatchObject({ status: "completed", text: "Done." });
    expect(inputsOf(await stored())).toHaveLength(index + 1);
  }

  const { events } = await conversation.workflow.fetchHistory();
  const retried = events.filter((event) => event.activityTaskStartedEventAttributes?.attempt > 1);
  expect(retried).toHaveLength(faults.length);
  expect(simulator.refusals).toEqual([]);
});

test("a signal aborts its turn or takes its message out of the queue, and resume() goes on", async () => {
  const { conversation, next, stored } = await scene([consult("Never.", FOREVER), stop(), say("Resumed.")]);
  const [running, waiting] = [new AbortController(), new AbortController()];
  const first = conversation.send("First.", { signal: running.signal });
  const second = conversation.send("Second.", { signal: waiting.signal });
  await next("consultStarted");
  await until(async () => (await conversation.state()).pending === 2);

  waiting.abort();
  expect(await second).toMatchObject({ status: "aborted" });
  running.abort();
  expect(await first).toMatchObject({ status: "aborted", consults: [{ errorCode: "interrupted" }] });

  expect(await conversation.resume()).toMatchObject({ text: "Resumed." });
  expect(inputsOf(await stored())).toEqual(["First."]);
});

test("cancelling the workflow aborts the turn and its tool, and a later message starts it again", async () => {
  const { conversation, next, stored } = await scene([callTool("read", { ms: 3_600_000 }), say("Back.")]);
  const turns = [conversation.send("First."), conversation.send("Dropped.")];
  await next("ran");
  await until(async () => (await conversation.state()).pending === 2);

  await conversation.workflow.cancel();

  expect(await Promise.all(turns)).toMatchObject([{ status: "aborted" }, { status: "aborted" }]);
  await until(async () => (await conversation.workflow.describe()).status.name === "CANCELLED");
  expect((await stored()).transcript).toContainEqual(
    expect.objectContaining({ outcome: { status: "aborted" } }),
  );
  expect(await conversation.send("Again.")).toMatchObject({ text: "Back." });
  expect(inputsOf(await stored())).toEqual(["First.", "Again."]);
});

test("a long run continues as new, and messages that wait keep their order", async () => {
  const { conversation, stored } = await scene(({ userText }) => [say(`Re: ${userText}`)], {
    commandsPerRun: 2,
  });
  const inputs = Array.from({ length: 7 }, (_, index) => `Message ${index}`);

  const results = await Promise.all(inputs.map((input) => conversation.send(input)));

  expect(results.map(({ text }) => text)).toEqual(inputs.map((input) => `Re: ${input}`));
  expect(inputsOf(await stored())).toEqual(inputs);
  const { events } = await conversation.workflow.fetchHistory();
  expect(events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId).toMatch(/./);
});

test("a failed turn is not retried by Temporal, and its cause is in the worker's log alone", async () => {
  const { conversation, simulator, next, all } = await scene([
    fail(401, { message: "bad key SECRET-key" }),
    say("Fixed."),
  ]);

  const error = await conversation.send("Go.").catch((error) => error);

  expect(error).toMatchObject({ name: "ConversationError", code: "authentication", status: 401 });
  expect(simulator.requests).toHaveLength(1);
  await next("log");
  expect(all("log")[0].message).toContain("bad key");
  expect(error.message + (await payloadsOf(conversation))).not.toContain("SECRET");
  await expect(conversation.submitToolResults([{ tool_use_id: "x", content: "" }])).rejects.toThrow(
    "awaits no answer",
  );
  expect(await conversation.resume()).toMatchObject({ text: "Fixed." });
});

test("a client with another store than the workers' is told so", async () => {
  const { conversation } = await scene([], { store: memoryStore() });
  await expect(conversation.send("Go.")).rejects.toMatchObject({
    cause: { cause: { message: expect.stringContaining("the same store") } },
  });
});
