import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileStore } from "advisor-machine/stores/file";
import { callTool, consult, say } from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { tool } from "../support/harness.ts";
import { durable, temporaryFolder } from "./harness.ts";
import { behavesAsStore } from "./store-behaviour.ts";

describe("as a store", () => {
  behavesAsStore(() => {
    const folder = join(temporaryFolder(), "not", "yet");
    return () => fileStore(folder);
  });
});

describe("the folder", () => {
  test("and its files are the owner's alone", async () => {
    const folder = join(temporaryFolder(), "chats");
    await fileStore(folder).append("x".repeat(500), 0, "{}");
    const paths = [folder, ...readdirSync(folder).map((name) => join(folder, name))];
    expect(paths.map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);
  });

  test("holds every id, under names that differ in more than case", async () => {
    const outer = temporaryFolder();
    const store = fileStore(join(outer, "chats"));
    const ids = [
      "../x",
      "..",
      ".",
      "/x",
      "a/../../x",
      "..\\x",
      "C:x",
      "x",
      "X",
      "x.jsonl",
      "x.jsonl.lock",
      "nul",
      "~",
    ];
    for (const id of ids) await store.append(id, 0, "{}");

    expect(readdirSync(outer)).toEqual(["chats"]);
    const names = readdirSync(join(outer, "chats"));
    expect(names).toHaveLength(ids.length);
    for (const name of names) expect(name).toMatch(/^(?!nul\.)[a-z0-9%]+\.jsonl$/);
    expect(await store.list()).toEqual(ids.sort());
  });

  test("is not made by reading, listing, deleting or opening", async () => {
    const outer = temporaryFolder();
    const { open, store } = durable([], fileStore(join(outer, "chats")));
    await open();
    await store.list();
    await store.delete("chat");
    expect(readdirSync(outer)).toEqual([]);
  });

  test("may hold other things, which are not listed", async () => {
    const folder = temporaryFolder();
    for (const name of ["notes.txt", "Other Name.jsonl", "a~b.jsonl"])
      writeFileSync(join(folder, name), "{}\n");
    writeFileSync(join(folder, "torn.jsonl"), '{"jour');
    mkdirSync(join(folder, "folder.jsonl"));
    expect(await fileStore(folder).list()).toEqual([]);
  });

  test("is empty again once all is deleted", async () => {
    const folder = temporaryFolder();
    const store = fileStore(folder);
    await store.append("x".repeat(500), 0, "{}");
    await store.delete("x".repeat(500));
    expect(readdirSync(folder)).toEqual([]);
  });

  test("must be named", () => {
    expect(() => fileStore("")).toThrow("dir must be the path of a folder");
  });

  test("that is a file makes opening fail with the path", async () => {
    const path = join(temporaryFolder(), "file");
    writeFileSync(path, "");
    await expect(durable([], fileStore(path)).open()).rejects.toMatchObject({
      code: "store_failed",
      message: expect.stringContaining(path),
    });
  });

  test("that cannot be written stops the turn before its request, until it can", async () => {
    const path = join(temporaryFolder(), "chats");
    const { open, simulator } = durable([say("Hello.")], fileStore(path));
    const conversation = await open();
    writeFileSync(path, "");
    await expect(conversation.send("Hi.")).rejects.toMatchObject({ code: "store_failed" });
    expect(simulator.requests).toEqual([]);

    rmSync(path);
    expect(await conversation.resume()).toMatchObject({ text: "Hello." });
    expect((await open()).messages).toEqual(conversation.messages);
  });
});

describe("a torn last record", () => {
  test("is ignored at whatever byte it ends, and replaced by the next append", async () => {
    const store = fileStore(temporaryFolder());
    const whole = Buffer.from('"first"\n"é😀 second"\n');
    for (let length = 0; length < whole.length; length++) {
      writeFileSync(store.locate("chat"), whole.subarray(0, length));
      const records = length < 8 ? [] : ['"first"'];
      expect(await store.read("chat")).toEqual(records);
      await store.append("chat", records.length, '"next"', records[0]);
      expect(readFileSync(store.locate("chat"), "utf8")).toBe([...records, '"next"', ""].join("\n"));
    }
  });

  test("may be large, and stays in the file until something is appended", async () => {
    const { open, store, simulator } = durable([
      consult("Advice."),
      callTool("read"),
      say("x".repeat(100_000)),
      say("y"),
    ]);
    await (await open()).send("Go.");
    const path = store.locate("chat");
    const torn = statSync(path).size - 10;
    truncateSync(path, torn);

    const conversation = await open();
    expect(statSync(path).size).toBe(torn);
    expect(await conversation.resume()).toMatchObject({
      status: "completed",
      consults: [{ variant: "redacted" }],
    });
    expect((await open()).messages).toEqual(conversation.messages);
    expect(simulator.refusals).toEqual([]);
  });
});

test.each([
  ["damage", "not json\n", "journal_damaged"],
  ["a newer format", '{"journal":2}\n', "journal_too_new"],
])("%s is an error that names the file and line, and the file stays as it is", async (_, line, code) => {
  const { open, store } = durable([]);
  await (await open()).send("Go.");
  const path = store.locate("chat");
  appendFileSync(path, `${line}{"torn`);
  const before = readFileSync(path);

  const error = await open().catch((error) => error);

  expect(error.code).toBe(code);
  expect(error.message).toContain(path);
  expect(error.message).toContain("record 3");
  expect(readFileSync(path)).toEqual(before);
});

describe("the lock", () => {
  test("is not held while a tool runs", async () => {
    const folder = temporaryFolder();
    const { open } = durable([callTool("look")], fileStore(folder));
    const conversation = await open({ tools: [tool("look", () => readdirSync(folder).join())] });
    await conversation.send("Go.");
    expect(conversation.messages[2].content[0].content).toBe("chat.jsonl");
  });

  test("is never held when other code of the process gets to run", async () => {
    const folder = temporaryFolder();
    const store = fileStore(folder);
    const seen = new Set<string>();
    let next: NodeJS.Immediate;
    const look = () => {
      for (const name of readdirSync(folder)) seen.add(name);
      next = setImmediate(look);
    };
    look();
    for (let version = 0; version < 20; version++) await store.append("chat", version, String(version));
    clearImmediate(next);
    expect([...seen]).toEqual(["chat.jsonl"]);
  });

  test("of a killed process does not hold up opening, and is taken over by the next append", async () => {
    const folder = temporaryFolder();
    const { open } = durable([], fileStore(folder));
    await (await open()).send("First.");
    mkdirSync(join(folder, "chat.jsonl.lock"));

    const conversation = await open();
    expect(readdirSync(folder)).toContain("chat.jsonl.lock");
    expect(await conversation.send("Second.")).toMatchObject({ status: "completed" });
    expect(readdirSync(folder)).toEqual(["chat.jsonl"]);
  });
});
