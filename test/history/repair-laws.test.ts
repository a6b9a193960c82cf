import { checkHistory, repairHistory } from "advisor-machine";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { blocksIn, start, tool } from "../support/harness.ts";
import { objectsIn, SEARCH, structuralViolationOf, violationOf } from "./builders.ts";
import { damagedHistories } from "./damage.ts";
import { forAll, forAllAsync } from "./law.ts";
import { validHistories } from "./valid-histories.ts";

const damaged = fc.oneof(damagedHistories(2), damagedHistories(10));

const inputTexts = (messages) =>
  blocksIn(messages.filter(({ role, content }) => role !== "assistant" && content))
    .filter(({ type, text }) => type === "text" && text.trim())
    .map(({ text }) => text.toWellFormed());
const allBlocks = (messages) => blocksIn(messages.filter(({ content }) => content));

describe("a valid history", () => {
  it("has no findings, here or in the simulator", () => {
    forAll(validHistories, (messages) => {
      expect(violationOf(messages)).toBeUndefined();
      expect(checkHistory(messages)).toEqual([]);
    });
  });

  it("comes out of a repair as the same objects", () => {
    forAll(validHistories, (messages) => {
      const repair = repairHistory(messages);
      expect(repair.changes).toEqual([]);
      expect(repair.messages.map((message) => messages.indexOf(message))).toEqual([...messages.keys()]);
    });
  });
});

describe("the repair of a damaged history", () => {
  it("passes the simulator and checkHistory, unless nothing is left", () => {
    forAll(damaged, (given) => {
      const { messages } = repairHistory(given);
      const isEmpty = allBlocks(messages).length === 0;
      const last = given.findLast(({ role, content }) => role === "user" || content?.length);
      const judge = last?.role === "assistant" ? structuralViolationOf : violationOf;
      expect(judge(messages)).toEqual(isEmpty ? expect.objectContaining({ rule: "R36" }) : undefined);
      expect(checkHistory(messages).map(({ rule }) => rule)).toEqual(isEmpty ? ["R36"] : []);
    });
  });

  it("is idempotent", () => {
    forAll(damaged, (given) => {
      const { messages } = repairHistory(given);
      expect(repairHistory(messages)).toEqual({ messages, changes: [] });
    });
  });

  it("keeps all user text in order, and adds none but the request to continue", () => {
    forAll(damaged, (given) => {
      const { messages, changes } = repairHistory(given);
      const added = changes.some(({ rule }) => rule === "R19") ? ["Continue from where you stopped."] : [];
      expect(inputTexts(messages)).toEqual([...inputTexts(given), ...added]);
    });
  });

  it("keeps, as a tool result, the output of every call that is still there", () => {
    const isResult = ({ type, content }) => type.endsWith("tool_result") && content;
    const outputOf = ({ content }) => JSON.stringify(content).match(/\w+ \w+\./)?.[0];
    forAll(damaged, (given) => {
      const calls = allBlocks(given.filter(({ role }) => role === "assistant"));
      const results = allBlocks(given).filter(isResult);
      const kept = allBlocks(repairHistory(given).messages).filter(isResult).map(outputOf);
      for (const result of results.filter(outputOf)) {
        const isClient = (block) => /^tool_/.test(block.type);
        const alike = (block) =>
          (block.id ?? block.tool_use_id) === result.tool_use_id && isClient(block) === isClient(result);
        const hasCall =
          calls.filter((block) => block.id && alike(block)).length >= results.filter(alike).length;
        if (hasCall) expect(kept).toContain(outputOf(result));
      }
    });
  });

  it("neither changes nor freezes its input", () => {
    forAll(damaged, (given) => {
      const before = structuredClone(given);
      checkHistory(given);
      repairHistory(given);
      expect(given).toStrictEqual(before);
      expect(objectsIn(given).some(Object.isFrozen)).toBe(false);
    });
  });

  it("lists a change if and only if there was a finding, at places in the caller's array", () => {
    forAll(damaged, (given) => {
      const findings = checkHistory(given).filter(({ rule }) => rule !== "R36");
      const { changes } = repairHistory(given);
      expect(changes.length > 0).toBe(findings.length > 0);
      for (const { message, block } of [...findings, ...changes]) {
        expect(block === undefined ? given[message] : blocksIn([given[message]])[block]).toBeDefined();
      }
    });
  });
});

describe("checkHistory", () => {
  it("finds a fault exactly when the simulator does", () => {
    // The simulator merges neighbours first, so it lets a blank message pass beside another of its role.
    const isBlankMessage = ({ rule, block }) => rule === "R13" && block === undefined;
    forAll(damaged, (messages) => {
      const findings = checkHistory(messages);
      if (structuralViolationOf(messages)) expect(findings).not.toEqual([]);
      else expect(findings.filter((finding) => !isBlankMessage(finding))).toEqual([]);
    });
  });
});

describe("a conversation that starts from a damaged history", () => {
  it("completes its next turn without a refusal", async () => {
    const options = { tools: [tool("read"), SEARCH], params: { betas: ["inline-tools-2026-09-15"] } };
    await forAllAsync(damaged, async (messages) => {
      const { conversation, refused } = start([], { ...options, messages }, { signatures: false });
      expect((await conversation.send("Next.")).status).toBe("completed");
      expect(refused()).toEqual([]);
    });
  });
});
