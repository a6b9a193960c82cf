/** What a conversation does on any real store. */
import type { Store } from "advisor-machine";
import { storeConformance } from "advisor-machine/stores/conformance";
import { callTool, consult, say, think } from "advisor-machine/testing";
import { expect, test } from "vitest";
import { tool } from "../support/harness.ts";
import { cutAfter, durable } from "./harness.ts";

/** `provide` gives empty storage, as a function that makes handles on it. */
export function behavesAsStore(provide: () => () => Store) {
  test.each(storeConformance(() => provide()()).map(({ name }, index) => [name, index]))("%s", (_, index) =>
    storeConformance(provide())[index].run(),
  );

  test("a conversation comes back whole, with NUL and astral characters", async () => {
    const odd = "NUL \0, astral 😀𝒳, \\u0000 and \u2028";
    const connect = provide();
    const { open, simulator } = durable(
      [think(odd), consult(odd), callTool("read", { odd }), say(odd)],
      connect(),
    );
    const tools = [tool("read", () => odd)];
    const first = await open({ tools });
    await first.send(odd);

    const second = await open({ tools, store: connect() });
    expect(JSON.stringify(second.transcript)).toBe(JSON.stringify(first.transcript));
    expect(second.messages).toEqual(first.messages);
    expect(second.messages[0].content).toBe(odd);
    expect(second.usage).toEqual(first.usage);
    await second.send("More.");
    expect(simulator.refusals).toEqual([]);
  });

  test("of two writers that resume one turn, one runs the tool and the other gets a conflict", async () => {
    const connect = provide();
    const { open, ran, store } = durable([callTool("read"), say("Done.")], connect());
    // Without a function, the call is stored and left open.
    await (await open({ tools: [{ name: "read", input_schema: { type: "object" } }] })).send("Go.");
    const writers = [await open({ store }), await open({ store: connect() })];

    const outcomes = await Promise.all(writers.map((writer) => writer.resume().catch((error) => error)));

    expect(outcomes.map(({ status, code }) => code ?? status).sort()).toEqual(["completed", "conflict"]);
    expect(ran).toHaveLength(1);
  });

  test("a writer that was overtaken sends nothing, and keeps failing", async () => {
    const { open, simulator, store } = durable([], provide()());
    const [winner, loser] = [await open(), await open()];
    await winner.send("First.");
    const records = await store.read("chat");

    await expect(loser.send("Second.")).rejects.toMatchObject({ code: "conflict" });
    await expect(loser.resume()).rejects.toMatchObject({ code: "conflict" });
    expect(simulator.requests).toHaveLength(1);
    expect(await store.read("chat")).toEqual(records);
  });

  test("a writer from before a delete stays out of the conversation that took its id", async () => {
    const { open, store } = durable([], provide()());
    const stale = await open();
    await stale.send("Old.");
    await store.delete("chat");
    await (await open()).send("New.");

    await expect(stale.send("Stale.")).rejects.toMatchObject({ code: "conflict" });
    expect((await open()).messages.map(({ content }) => content)).toEqual(["New.", expect.anything()]);
  });

  test("a journal can be copied in from another store", async () => {
    const { open, store: source, ran } = durable([callTool("read"), say("Done.")]);
    await (await open()).send("Go.");
    const store = provide()();
    const records = await (await cutAfter(source, "toolsStarted")).read("chat");
    for (const [version, record] of records.entries()) await store.append("chat", version, record);

    expect(await (await open({ store })).resume()).toMatchObject({ status: "completed" });
    expect(ran).toHaveLength(1);
  });

  test.each([
    ["an empty id", (store) => store.read("")],
    ["an id that is no string", (store) => store.delete(7)],
    ["a version that is no count", (store) => store.append("chat", -1, "{}")],
    ["a record of two lines", (store) => store.append("chat", 0, "{\n}")],
    ["a record with a raw NUL", (store) => store.append("chat", 0, "\0")],
  ])("%s is refused", async (_, use) => {
    await expect(use(provide()())).rejects.toMatchObject({ code: "invalid_option" });
  });
}
