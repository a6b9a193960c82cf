import { readFileSync } from "node:fs";
import { checkHistory, repairHistory } from "advisor-machine";
import { describe, expect, it } from "vitest";
import { violationOf } from "../history/builders.ts";
import { start } from "../support/harness.ts";

const cases = JSON.parse(
  readFileSync(new URL("../../../shared/broken-histories.json", import.meta.url), "utf8"),
);

describe.each(cases)("$name", ({ breaks, messages, repairKeeps }) => {
  it("is diagnosed with exactly its rules", () => {
    expect(new Set(checkHistory(messages).map(({ rule }) => rule))).toEqual(new Set(breaks));
  });

  it("is repaired, and keeps what it must", () => {
    const repair = repairHistory(messages);
    expect(violationOf(repair.messages)).toBeUndefined();
    expect(new Set(repair.changes.map(({ rule }) => rule))).toEqual(new Set(breaks));
    for (const words of repairKeeps) expect(JSON.stringify(repair.messages)).toContain(words);
  });

  it.each(["send", "resume"])("goes on by %s", async (method) => {
    const { conversation, refused } = start([], { messages });
    const turn = method === "send" ? conversation.send("Go on.") : conversation.resume();
    expect((await turn).status).toBe("completed");
    expect(refused()).toEqual([]);
  });
});
