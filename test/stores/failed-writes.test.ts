import { callTool, consult, say, stop } from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { durable, entriesIn, memoryStore } from "./harness.ts";

const SCRIPT = [consult("Advice."), callTool("read"), stop("tool_use"), say("Done.")];
/** The input and its request, the advice, the tool's start, its result and the next request, the end. */
const APPENDS = [0, 1, 2, 3, 4];

/** Append number `failing` is reported as failed. It is lost, has landed, or lands just before the next. */
function flaky(failing: number, fate: "is lost" | "has landed" | "lands late") {
  const store = memoryStore();
  let count = 0;
  let late: (() => Promise<void>) | undefined;
  return {
    ...store,
    async append(...args: Parameters<typeof store.append>) {
      await late?.();
      late = undefined;
      if (count++ !== failing) return store.append(...args);
      if (fate === "has landed") await store.append(...args);
      if (fate === "lands late") late = () => store.append(...args);
      throw new Error("connection lost");
    },
  };
}

describe.each(["is lost", "has landed", "lands late"] as const)(
  "a write that is reported as failed and %s",
  (fate) => {
    test.each(APPENDS)(
      "at append %i stops the turn, and resume() stores everything once",
      async (failing) => {
        const { open, store, ran, simulator } = durable(SCRIPT, flaky(failing, fate));
        const conversation = await open();

        const error = await conversation.send("Go.").catch((error) => error);
        expect(error).toMatchObject({ code: "store_failed", cause: { message: "connection lost" } });
        expect(simulator.requests).toHaveLength([0, 1, 1, 1, 2][failing]);
        expect(ran).toHaveLength(failing < 3 ? 0 : 1);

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
  const { open } = durable(SCRIPT, flaky(2, "has landed"));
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
