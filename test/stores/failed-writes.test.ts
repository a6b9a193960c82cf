import { callTool, consult, say, stop } from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { durable, entriesIn, memoryStore } from "./harness.ts";

const SCRIPT = [consult("Advice."), callTool("read"), stop("tool_use"), say("Done.")];
/** An entry whose write fails, with the requests and the runs of a tool that precede it. */
const WRITES = [
  ["input", 0, 0],
  ["consultStarted", 1, 0],
  ["consult", 1, 0],
  ["toolsStarted", 1, 0],
  ["toolResult", 1, 1],
  ["end", 2, 1],
] as const;

/** The first append with such an entry is reported as failed. A late one lands just before the next. */
function flaky(type: string, fate: "is lost" | "has landed" | "lands late") {
  const store = memoryStore();
  let hasFailed = false;
  let late: (() => Promise<void>) | undefined;
  return {
    ...store,
    async append(...args: Parameters<typeof store.append>) {
      await late?.();
      late = undefined;
      if (hasFailed || !entriesIn([args[2]]).some((entry) => entry.type === type))
        return store.append(...args);
      hasFailed = true;
      if (fate === "has landed") await store.append(...args);
      if (fate === "lands late") late = () => store.append(...args);
      throw new Error("connection lost");
    },
  };
}

describe.each(["is lost", "has landed", "lands late"] as const)(
  "a write that is reported as failed and %s",
  (fate) => {
    test.each(WRITES)(
      "at %s stops the turn, and resume() stores everything once",
      async (type, requests, runs) => {
        const { open, store, ran, simulator } = durable(SCRIPT, flaky(type, fate));
        const conversation = await open();

        const error = await conversation.send("Go.").catch((error) => error);
        expect(error).toMatchObject({ code: "store_failed", cause: { message: "connection lost" } });
        expect(simulator.requests).toHaveLength(requests);
        expect(ran).toHaveLength(runs);

        expect(await conversation.resume()).toMatchObject({ status: "completed" });
        expect(entriesIn(await store.read("chat"))).toEqual(conversation.transcript);
        expect((await open()).messages).toEqual(conversation.messages);
        expect(ran.length).toBeLessThanOrEqual(1);
        expect(simulator.refusals).toEqual([]);
      },
    );
  },
);

test("a write that landed is still a conflict if another writer has gone on from it", async () => {
  const { open } = durable(SCRIPT, flaky("toolsStarted", "has landed"));
  const first = await open();
  await expect(first.send("Go.")).rejects.toMatchObject({ code: "store_failed" });
  await (await open()).resume();
  await expect(first.resume()).rejects.toMatchObject({ code: "conflict" });
});

test("a store that repeats an append by itself causes no false conflict", async () => {
  const store = memoryStore();
  const append = (...args) => store.append(...args).then(() => store.append(...args));
  const conversation = await durable(SCRIPT, { ...store, append }).open();
  expect(await conversation.send("Go.")).toMatchObject({ status: "completed" });
  expect(entriesIn(await store.read("chat"))).toEqual(conversation.transcript);
});
