import { removeAdvisor } from "advisor-machine";
import { consult, findViolation, say, think } from "advisor-machine/testing";
import { describe, expect, it } from "vitest";
import { planRemoval, removeBlocks, unbindsThinking } from "../../src/history/removal.ts";
import { blocksIn, start } from "../support/harness.ts";
import {
  A,
  ADVISOR,
  advice,
  answer,
  call,
  calledBy,
  found,
  output,
  program,
  READ,
  S,
  SEARCH,
  search,
  thought,
  toolChange,
  U,
  use,
} from "./builders.ts";

const GO = U("Go.");
const MORE = U("More.");
const CONTINUE = { role: "user", content: "Continue from where you stopped." };
const BETA = "advisor-tool-2026-03-01";
const DROP_BLOCK = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } };
const remove = (fields) => removeAdvisor({ model: "claude-sonnet-5-5", messages: [GO], ...fields });

describe("removeAdvisor", () => {
  it("takes out tool, beta and blocks, and leaves other server tools and fields alone", () => {
    const request = {
      max_tokens: 9,
      tools: [ADVISOR, SEARCH],
      betas: [BETA, "other"],
      tool_choice: { type: "auto" },
    };
    expect(
      remove({ ...request, messages: [GO, A(call(), search(), advice(), found()), MORE] }),
    ).toStrictEqual({
      ...request,
      model: "claude-sonnet-5-5",
      tools: [SEARCH],
      betas: ["other"],
      messages: [GO, A(search(), found()), MORE],
    });
  });

  it("leaves no empty list, and no choice of a tool that is gone", () => {
    const bare = { model: "claude-sonnet-5-5", messages: [GO] };
    expect(remove({ tools: [ADVISOR], betas: [BETA], tool_choice: { type: "any" } })).toStrictEqual(bare);
    const forced = { tools: [ADVISOR, READ], tool_choice: { type: "tool", name: "advisor" } };
    expect(remove(forced)).toStrictEqual({ ...bare, tools: [READ] });
  });

  it.each([
    [
      "a pair across messages",
      [GO, A(call(), use()), U(answer()), A(advice(), "Yes."), MORE],
      [GO, A(use()), U(answer()), A("Yes."), MORE],
    ],
    ["a reply that was only a consult", [GO, A(thought(), call(), advice()), MORE], [GO, MORE]],
    [
      "thinking that only a consult followed",
      [GO, A("So.", thought()), A(call(), advice()), MORE],
      [GO, A("So."), MORE],
    ],
    ["a pending call, and asks to continue", [GO, A("Asking.", call()), A()], [GO, A("Asking."), CONTINUE]],
    ["a pending call beside another, which stays resumable", [GO, A(search(), call())], [GO, A(search())]],
    [
      "system messages that add or remove it",
      [
        GO,
        S(
          { type: "tool_addition", tool: { type: "tool_definition", definition: ADVISOR } },
          toolChange("advisor"),
          toolChange(),
        ),
      ],
      [GO, S(toolChange())],
    ],
  ])("takes out %s", (_, messages, expected) => {
    expect(remove({ messages }).messages).toEqual(expected);
  });

  it("keeps really signed thinking acceptable", async () => {
    const { conversation, simulator } = start([think("One."), consult(), think("Two."), say("Yes.")]);
    await conversation.send("Go.");
    await conversation.send("More.");
    const { body, betas } = simulator.requests[1];
    const request = removeAdvisor({ ...body, betas });
    expect(request.thinking).toEqual(DROP_BLOCK);
    expect(findViolation(request, { knowsAdvisor: false })).toBeUndefined();
    expect(findViolation({ ...request, thinking: undefined })?.rule).toBe("R24");
  });

  it("asks for drop_block only where thinking follows the change, on a model that checks", () => {
    const before = [GO, A(thought(), "Yes."), MORE, A(thought("Two."), call(), advice(), "So."), MORE];
    const after = [GO, A(call(), advice(), "Yes."), MORE, A(thought(), "So."), MORE];
    expect(remove({ messages: before }).thinking).toBeUndefined();
    expect(remove({ messages: before, tools: [ADVISOR] }).thinking).toEqual(DROP_BLOCK);
    expect(remove({ messages: after }).thinking).toEqual(DROP_BLOCK);
    expect(remove({ messages: after, model: "claude-sonnet-5" }).thinking).toBeUndefined();
  });

  it("strips thinking where drop_block would be refused", () => {
    const thinking = { type: "between_tools" };
    const request = remove({ thinking, tools: [ADVISOR], messages: [GO, A(thought(), "Yes."), MORE] });
    expect(request).toMatchObject({ thinking, messages: [GO, A("Yes."), MORE] });
    expect(request.betas).toBeUndefined();
  });
});

describe("removal", () => {
  it("takes the calls that a program made, also when the target is the program's result", () => {
    const messages = [GO, A(program(), calledBy("p", use())), U(answer()), A(output(), "Yes."), MORE];
    expect(removeBlocks(messages, ({ type }) => type === output().type)).toEqual([GO, A("Yes."), MORE]);
  });

  it("takes a system message that has lost its place", () => {
    const messages = [GO, A("Yes."), MORE, S("Be brief."), A("So."), GO];
    expect(removeBlocks(messages, (_, message) => message === 2)).toEqual([GO, A("Yes."), A("So."), GO]);
  });

  it("counts from an offset, and trusts what came before it", () => {
    const end = [S("Be brief."), A("Yes.", thought(), "So."), MORE];
    const edits = planRemoval(end, (block) => block === blocksIn(end)[1], 5);
    expect(edits).toEqual([{ message: 6, block: 0 }]);
    expect(unbindsThinking(end, edits, 5)).toBe(true);
  });
});
