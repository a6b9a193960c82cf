import { checkHistory, removeAdvisor } from "advisor-machine";
import { findViolation } from "advisor-machine/testing";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { planRemoval, removeBlocks } from "../../src/history/removal.ts";
import { blocksIn } from "../support/harness.ts";
import { ADVISOR, objectsIn, READ, SEARCH, structuralViolationOf } from "./builders.ts";
import { forAll } from "./law.ts";
import { validHistories } from "./valid-histories.ts";

const allBlocks = (messages) => blocksIn(messages.filter(({ content }) => content));
const idOf = (block) => block.id ?? block.tool_use_id;

/** What a removal may take along: thinking, whitespace and system messages, each only if it loses its place. */
function substanceOf(messages) {
  return allBlocks(messages.filter(({ role }) => role !== "system")).filter(
    ({ type, text }) => type !== "thinking" && text?.trim() !== "",
  );
}

describe("removing any blocks", () => {
  const cases = fc.tuple(validHistories, fc.array(fc.nat(999), { maxLength: 8 })).map(([messages, picks]) => {
    const blocks = allBlocks(messages);
    const targets = picks.map((pick) => blocks[pick % blocks.length]);
    // Images are alike, and the block of a string is made anew each time.
    const isTarget = (block) =>
      targets.some((target) => target === block || (target.text?.trim() && target.text === block.text));
    return { messages, targets, isTarget };
  });

  it("leaves a valid history without them", () => {
    forAll(cases, ({ messages, isTarget }) => {
      const left = removeBlocks(messages, isTarget);
      expect(allBlocks(left).filter(isTarget)).toEqual([]);
      // Whoever removes the end of a history says what comes next.
      const endings = ["R21", "R36", undefined];
      expect(endings).toContain(structuralViolationOf(left)?.rule);
      expect(checkHistory(left).filter(({ rule }) => !endings.includes(rule))).toEqual([]);
    });
  });

  it("is idempotent", () => {
    forAll(cases, ({ messages, isTarget }) => {
      expect(planRemoval(removeBlocks(messages, isTarget), isTarget)).toEqual([]);
    });
  });

  it("takes their partners and the calls that their code made, and nothing else of substance", () => {
    forAll(cases, ({ messages, targets, isTarget }) => {
      const ids = new Set(targets.map(idOf).filter(Boolean));
      for (const block of allBlocks(messages)) if (ids.has(block.caller?.tool_id)) ids.add(block.id);
      const expected = substanceOf(messages).filter((block) => !isTarget(block) && !ids.has(idOf(block)));
      expect(substanceOf(removeBlocks(messages, isTarget))).toEqual(expected);
    });
  });

  it("keeps the messages that lose nothing as the same objects", () => {
    forAll(cases, ({ messages, isTarget }) => {
      const edits = planRemoval(messages, isTarget);
      const untouched = messages.filter((_, index) => !edits.some(({ message }) => message === index));
      expect(removeBlocks(messages, isTarget).filter((message) => messages.includes(message))).toEqual(
        untouched,
      );
    });
  });
});

describe("removeAdvisor", () => {
  const isAdvisors = ({ type, name }) => type === "advisor_tool_result" || name === "advisor";
  const requests = fc.record({
    model: fc.constantFrom("claude-sonnet-5-5", "claude-opus-4-8"),
    messages: validHistories,
    tools: fc.constant([READ, ADVISOR, SEARCH]),
    betas: fc.constant(["advisor-tool-2026-03-01", "inline-tools-2026-09-15"]),
  });

  it("gives a request that an endpoint without the advisor accepts", () => {
    forAll(requests, (request) => {
      const strict = { signatures: false, knowsAdvisor: false, acceptsTrailingResult: false };
      expect(findViolation(removeAdvisor(request), strict)).toBeUndefined();
    });
  });

  it("is idempotent", () => {
    forAll(requests, (request) => {
      const once = removeAdvisor(request);
      expect(removeAdvisor(once)).toEqual(once);
    });
  });

  it("changes nothing else, and leaves its input alone", () => {
    forAll(requests, (request) => {
      const before = structuredClone(request);
      const { messages, tools } = removeAdvisor(request);
      const left = substanceOf(messages).filter(({ text }) => text !== "Continue from where you stopped.");
      expect(left).toEqual(substanceOf(request.messages).filter((block) => !isAdvisors(block)));
      expect(tools).toEqual([READ, SEARCH]);
      expect(request).toEqual(before);
      expect(objectsIn(request).some(Object.isFrozen)).toBe(false);
    });
  });
});
