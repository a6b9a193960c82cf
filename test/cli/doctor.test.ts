import { existsSync, linkSync, openSync, readFileSync, statSync, symlinkSync } from "node:fs";
import Anthropic from "@anthropic-ai/sdk";
import { openConversation } from "advisor-machine";
import { fileStore } from "advisor-machine/stores/file";
import { createSimulator, findViolation } from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { cli, jsonLines, launch, scratch } from "./harness.ts";
import { eventfulJournal } from "./journals.ts";

const call = { type: "tool_use", id: "toolu_1", name: "read", input: {} };
const BROKEN = [
  { role: "user", content: 'Read "[café]", \\ please.' },
  { role: "assistant", content: [{ type: "text", text: "Reading." }, call] },
  { role: "assistant", content: [{ type: "text", text: "Still here." }] },
];
const VALID = BROKEN.slice(0, 1);

const parseLines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** How each form is written and read back, and the line on which its second message starts. */
const FORMS = {
  "an array": { write: (messages) => JSON.stringify(messages, null, 2), read: JSON.parse, line: 6 },
  "a request body": {
    write: (messages) =>
      JSON.stringify({ system: "messages", tools: [{ messages: [1] }], messages }, null, "\t"),
    read: (text) => JSON.parse(text).messages,
    line: 15,
  },
  "bare lines": { write: jsonLines, read: parseLines, line: 2 },
  "a session log": {
    write: (messages) =>
      jsonLines([{ type: "summary" }, ...messages.map((message, id) => ({ id, message }))]),
    read: (text) => parseLines(text).flatMap(({ message }) => message ?? []),
    line: 3,
  },
};

async function diagnose(stdin: string | Buffer) {
  const { code, stdout } = await cli(["doctor", "--json"], { stdin });
  return { code, ...JSON.parse(stdout) };
}

describe.each(Object.entries(FORMS))("%s", (_, { write, read, line }) => {
  test("exits with 0 if valid", async () => {
    expect(await diagnose(write(VALID))).toMatchObject({ code: 0, ok: true, messages: 1, findings: [] });
  });

  test("exits with 1 if broken, and places the finding", async () => {
    expect(await diagnose(write(BROKEN))).toMatchObject({
      code: 1,
      ok: false,
      findings: [{ rule: "R10", message: 1, block: 1, line }],
    });
  });

  test("reads the same with a BOM, other line ends, blank lines or no last newline", async () => {
    const text = write(BROKEN);
    const clean = await diagnose(text);
    for (const variant of [
      `\ufeff${text}`,
      text.replaceAll("\n", "\r\n"),
      text.replaceAll("\n", "\r"),
      `${text}\n \n`,
      text.trim(),
    ])
      expect(await diagnose(variant)).toEqual(clean);
    expect((await diagnose(`\n\n${text}`)).findings[0].line).toBe(line + 2);
  });

  test("is repaired into the same form, which the simulator accepts", async () => {
    const { file, path } = scratch();
    const input = file("in", write(BROKEN));
    await cli(["doctor", input, "--fix", "--out", path("out")]);

    const repaired = readFileSync(path("out"), "utf8");
    expect(findViolation({ messages: read(repaired) })).toBeUndefined();
    expect(await diagnose(repaired)).toMatchObject({ code: 0, form: (await diagnose(write(BROKEN))).form });
    expect(readFileSync(input, "utf8")).toBe(write(BROKEN));
    expect(statSync(path("out")).mode & 0o077).toBe(0);
  });
});

test("findings are explained in words, with the way on", async () => {
  const { stdout } = await cli(["doctor"], { stdin: jsonLines(BROKEN) });
  expect(stdout).toMatch(
    /messages\[1\]\.content\[1\], line 2 \(R10\)\s+The call toolu_1 has no result\..*would refuse.*--fix/s,
  );
});

describe("--fix", () => {
  test("keeps a request's other fields, its indentation and its line ends", async () => {
    const { path } = scratch();
    const stdin = FORMS["a request body"].write(BROKEN).replaceAll("\n", "\r\n");
    await cli(["doctor", "--fix", "--out", path("out")], { stdin });
    expect(readFileSync(path("out"), "utf8").slice(0, 200)).toBe(stdin.slice(0, 200));
  });

  test("keeps a log's other lines and envelopes, and untouched lines to the letter", async () => {
    const first = '{ "serial": 12345678901234567890, "message": {"role": "user", "content": "Hi"} }';
    const reply = { role: "assistant", content: [{ type: "text", text: "" }, call] };
    const stdin = `${first}\n${jsonLines([{ type: "progress" }, { id: 2, message: reply }, { type: "end" }])}`;

    const { stdout, stderr } = await cli(["doctor", "--fix", "--out", "-"], { stdin });

    expect(stdout.split("\n")[0]).toBe(first);
    expect(parseLines(stdout).slice(1)).toMatchObject([
      { type: "progress" },
      { id: 2, message: { content: [call] } },
      { message: { role: "user", content: [{ tool_use_id: call.id, is_error: true }] } },
      { type: "end" },
    ]);
    expect(stderr).toContain("with 2 changes");
  });

  test("never writes over its input, by any name", async () => {
    const { file, path, folder } = scratch();
    const input = file("in.json", JSON.stringify(BROKEN));
    symlinkSync(input, path("soft"));
    linkSync(input, path("hard"));
    for (const out of [input, `${folder}/./in.json`, path("soft"), path("hard")]) {
      const { code, stderr } = await cli(["doctor", input, "--fix", "--out", out]);
      expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("it is the input") });
    }
    const { host, ended } = launch(["doctor", "--fix", "--out", input]);
    Object.assign(host.stdin, { fd: openSync(input, "r") }).end(JSON.stringify(BROKEN));
    expect((await ended).code).toBe(2);
    expect(readFileSync(input, "utf8")).toBe(JSON.stringify(BROKEN));
  });

  test("writes nothing if no message can be kept", async () => {
    const { path } = scratch();
    const stdin = '[{"role":"user","content":""}]';
    expect((await cli(["doctor", "--fix", "--out", path("out")], { stdin })).code).toBe(2);
    expect(existsSync(path("out"))).toBe(false);
  });
});

describe("a journal", async () => {
  const { text, conversation } = await eventfulJournal();
  const lines = text.trimEnd().split("\n");

  test("is valid wherever a crash cut it off", async () => {
    for (let kept = 1; kept <= lines.length; kept++) {
      const torn = Buffer.from(`${lines.slice(0, kept).join("\n")}\n{"journal":1,"entries":["é`).subarray(
        0,
        -1,
      );
      const { code, form, remarks } = await diagnose(torn);
      expect({ code, form }).toEqual({ code: 0, form: "journal" });
      expect(remarks[0]).toContain(`Line ${kept + 1} is a save that never finished`);
    }
    expect((await diagnose(lines[0])).remarks).toEqual([expect.stringContaining("unfinished")]);
  });

  test("reads the same with a BOM, CRLF and blank lines", async () => {
    expect(await diagnose(`\ufeff\r\n${lines.join("\r\n\r\n")}`)).toEqual(await diagnose(text));
  });

  test("names the damaged line, counting blank ones", async () => {
    const { code, stderr } = await cli(["doctor"], { stdin: `${lines[0]}\n\n\n${lines[2]}\n` });
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("damaged at line 4") });
  });

  test("is repaired into one that opens, with its spend and its cap", async () => {
    const { folder, path } = scratch();
    const stdin = text.replace('"content":"Add a deadline."', '"content":""');
    expect((await cli(["doctor", "--fix", "--out", path("fixed.jsonl")], { stdin })).code).toBe(1);

    const simulator = createSimulator();
    const fixed = await openConversation({
      store: fileStore(folder),
      id: "fixed",
      client: new Anthropic({ apiKey: "test", fetch: simulator.fetch }),
      model: "claude-sonnet-5",
      advisor: { model: "claude-opus-4-8", maxCalls: 2 },
    });
    expect(fixed.usage).toEqual(conversation.usage);
    expect((await fixed.send("Go on.")).status).toBe("completed");
    expect(fixed.state.advisor).toBe("capReached");
    expect(simulator.refusals).toEqual([]);
  });
});

test.each([
  ["nothing", " \n", "is empty"],
  ["UTF-16", Buffer.from("\ufeff[]", "utf16le"), "not UTF-8"],
  ["a trailing comma", '[\n{"role":"user","content":"a"},\n]', "line 3: this is not valid JSON"],
  ["a missing comma", '[\n{"role":"user"\n"content":"a"}\n]', "line 3: this is not valid JSON"],
  ["a cut-off file", '[\n{"role":"user",\n"content":\n\n', "line 3: this is not valid JSON"],
  ["a bad line", `${jsonLines(VALID)}\n{"role":\n`, "line 3: this is not valid JSON"],
  [
    "a line that is no message",
    `${jsonLines(VALID)}\n{"text":"a"}\n`,
    "line 3: This is not a message history",
  ],
  ["a wrong role", '[\n{"role":"user","content":"a"},\n{"role":"tool"}]', "line 3: This is not a message"],
  ["other JSON", '{"name":"package"}', 'has no "messages"'],
  ["a log gathered into an array", JSON.stringify([{ message: VALID[0] }]), "one to a line"],
  [
    "part of a thread",
    JSON.stringify({ thread: { type: "continue" }, messages: VALID }),
    "continues a thread",
  ],
  ["absurd nesting", "[".repeat(5000) + "]".repeat(5000), "levels deep"],
])("%s exits with 2 and names the cause", async (_, stdin, cause) => {
  for (const command of ["doctor", "report"])
    expect(await cli([command], { stdin })).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(cause),
    });
});
