import { callTool, consult, say } from "advisor-machine/testing";
import { afterEach, expect, test, vi } from "vitest";
import { tool } from "../support/harness.ts";
import { cutAfter, durable, entriesIn, memoryStore } from "./harness.ts";

afterEach(() => vi.useRealTimers());

/** A store that first awaits `before` with the types of a record's entries. */
function watched(before) {
  const store = memoryStore();
  const append = async (id, version, record, previous) => {
    await before(entriesIn([record]).map(({ type }) => type));
    return store.append(id, version, record, previous);
  };
  return { ...store, append };
}

test("a consult that a crash interrupted is booked as an estimate", async () => {
  const { open, store } = durable([consult(), say("Done.")], memoryStore());
  await (await open()).send("Go");
  const reopened = await open({ store: await cutAfter(store, "consultStarted") });
  expect(reopened.usage.byRole.advisor.costUsd).toBeGreaterThan(0);
  expect((await reopened.resume()).consults).toMatchObject([{ errorCode: "interrupted" }]);
});

test("a tool whose start could not be saved runs once the store works again", async () => {
  let failures = 1;
  const store = watched(
    (types) => types.includes("toolsStarted") && failures-- > 0 && Promise.reject(new Error("full")),
  );
  const { open, ran } = durable([callTool("read")], store);
  const conversation = await open();
  await expect(conversation.send("Go")).rejects.toMatchObject({ code: "store_failed" });
  expect(ran).toEqual([]);
  await conversation.resume();
  expect(ran).toHaveLength(1);
});

test("a late result that arrives while a second start is being saved ends the wait", async () => {
  const controller = new AbortController();
  let finish: (output: string) => void;
  const read = vi.fn(
    () =>
      new Promise((resolve) => {
        finish = resolve;
        controller.abort();
      }),
  );
  const store = watched(async (types) => {
    if (types.includes("toolsStarted")) finish?.("late");
    await new Promise((resolve) => setTimeout(resolve));
  });
  const conversation = await durable([callTool("read")], store).open({
    tools: [tool("read", read)],
    repeatableTools: ["read"],
  });
  await conversation.send("Go", { signal: controller.signal });
  expect((await conversation.resume()).status).toBe("completed");
  expect(read).toHaveBeenCalledOnce();
});

test.each(["input", "end"])("an abort ends the turn although the store hangs on its %s", async (type) => {
  vi.useFakeTimers();
  let answer: () => void;
  const hanging = new Promise<void>((resolve) => {
    answer = resolve;
  });
  const hang = vi.fn(() => hanging);
  const conversation = await durable(
    [say("Done.")],
    watched((types) => types.includes(type) && hang()),
  ).open();
  const controller = new AbortController();
  const turn = conversation.send("Go", { signal: controller.signal }).catch((error) => error);
  await vi.waitFor(() => expect(hang).toHaveBeenCalled());
  controller.abort();
  await vi.advanceTimersByTimeAsync(5000);
  expect((await turn).code).toBe("store_failed");
  answer();
  expect((await conversation.resume()).text).toBe("Done.");
});
