import { readFileSync } from "node:fs";
import { say } from "advisor-machine/testing";
import { describe, expect, test } from "vitest";
import { durable, entriesIn, memoryStore } from "./harness.ts";

const read = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url), "utf8");

/** Written by the first release against the simulator, and cut at a tool's start. It must never change. */
const SAMPLE = read("version-1.jsonl").trimEnd().split("\n");
const TYPES =
  "advisor cap consult consultStarted containerLost edit end import input note quirk request response retry setup toolResult toolsStarted";

const OPTIONS = {
  model: "claude-sonnet-5",
  advisor: { model: "claude-opus-4-8", fallbacks: ["claude-opus-4-7"], maxCalls: 2 },
};

function open(records: string[]) {
  return durable([], memoryStore(new Map([["chat", records]]))).open(OPTIONS);
}

describe("the sample of version 1", () => {
  test("holds every type of entry", () => {
    expect([...new Set(entriesIn(SAMPLE).map(({ type }) => type))].sort()).toEqual(TYPES.split(" "));
  });

  test("opens to the conversation that wrote it", async () => {
    const { messages, usage, state } = await open(SAMPLE);
    expect({ messages, usage }).toEqual(JSON.parse(read("version-1.expected.json")));
    expect(state).toEqual({ turn: "idle", advisor: "capReached" });
  });

  test("goes on where it stopped", async () => {
    const { open, simulator, ran } = durable([say("It passes.")], memoryStore(new Map([["chat", SAMPLE]])));
    expect(await (await open(OPTIONS)).resume()).toMatchObject({ status: "completed", text: "It passes." });
    expect(ran).toEqual([]);
    expect(simulator.refusals).toEqual([]);
  });

  test("opens with fields that this release does not know", async () => {
    const records = SAMPLE.map((line) =>
      line.replaceAll('"at":', '"later":1,"at":').replace("{", '{"later":1,'),
    );
    expect((await open(records)).messages).toEqual((await open(SAMPLE)).messages);
  });
});

describe("damage is an error that names the place:", () => {
  test.each([
    ["text that is not JSON", SAMPLE[1].slice(0, -20), "JSON"],
    ["an empty line", "", "JSON"],
    ["JSON that is no object", "[]", "it is not a journal record"],
    ["no format", '{"entries":[]}', "it is not a journal record"],
    ["a format before the first", '{"journal":0}', "it is not a journal record"],
    ["a missing record", SAMPLE[2], "its position must be 1, but is 2"],
    ["a repeated record", SAMPLE[0], "its position must be 1, but is 0"],
    ["no entries", '{"journal":1,"position":1}', "entries must be an array, but is missing"],
    [
      "an entry that is no object",
      '{"journal":1,"position":1,"entries":[7]}',
      "entries[0] must be an object",
    ],
  ])("%s", async (_, line, problem) => {
    const error = await open(SAMPLE.with(1, line)).catch((error) => error);
    expect(error.code).toBe("journal_damaged");
    expect(error.message).toContain('Conversation "chat" is damaged at record 2: ');
    expect(error.message).toContain(problem);
  });

  test.each([
    ["input", { type: "surprise" }, '.type must be a type of entry, but is "surprise"'],
    ["input", { type: "constructor" }, ".type must be a type of entry"],
    ["input", { at: "noon" }, '.at must be a number, but is "noon"'],
    ["input", { message: { role: "user", content: 7 } }, ".message.content must be a string or an array"],
    ["import", { calls: -1 }, ".calls must be a count, but is -1"],
    ["setup", { prefix: null }, ".prefix must be a string, but is null"],
    ["request", { role: "judge" }, ".role must be one of executor, advisor"],
    ["consult", { consult: [] }, ".consult must be an object, but is an array"],
    ["consult", { blocks: "text" }, ".blocks must be an array"],
    ["response", { charges: [{ model: "m", role: "executor" }] }, ".charges[0].inputTokens must be a number"],
    ["response", { kept: [99] }, "it keeps a block that is not in the response"],
    ["response", { message: null, kept: [0] }, "it keeps a block that is not in the response"],
    ["toolResult", { result: { type: "tool_result" } }, ".result.tool_use_id must be a string"],
    [
      "toolResult",
      { result: { type: "tool_result", tool_use_id: "x" } },
      'it answers "x", which is not an open',
    ],
    ["edit", { unbindsThinking: 1 }, ".unbindsThinking must be true or false"],
    ["edit", { edits: [] }, "it edits a block that is not in the conversation"],
    ["edit", { edits: [{ message: 999, block: 0 }] }, "it edits a block that is not in the conversation"],
    ["edit", { edits: [{ message: 0, block: 9 }] }, "it edits a block that is not in the conversation"],
    ["end", { outcome: { status: "happy" } }, ".outcome.status must be one of completed"],
  ])("%s with %j", async (type, change, problem) => {
    const position = SAMPLE.findIndex((line) => entriesIn([line]).some((entry) => entry.type === type));
    const record = JSON.parse(SAMPLE[position]);
    Object.assign(
      record.entries.find((entry) => entry.type === type),
      change,
    );

    const error = await open(SAMPLE.with(position, JSON.stringify(record))).catch((error) => error);

    expect(error.code).toBe("journal_damaged");
    expect(error.message).toContain(`at record ${position + 1}: `);
    expect(error.message).toContain(problem);
  });
});

test("a newer format asks for an upgrade", async () => {
  await expect(open(SAMPLE.with(2, '{"journal":2}'))).rejects.toMatchObject({
    code: "journal_too_new",
    message:
      'Conversation "chat" has format 2 at record 3, and this release reads up to 1. Upgrade advisor-machine.',
  });
});
