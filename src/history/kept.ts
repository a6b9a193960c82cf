/** Which blocks of a response may join the view. */
import {
  type Block,
  isAdvice,
  isBlankText,
  isEmptyText,
  isServerCall,
  isServerResult,
  isThinking,
  isToolCall,
  isUnsignedThinking,
} from "../protocol/blocks.ts";
import type { Folded } from "../protocol/fold.ts";
import type { History } from "./history.ts";
import { planRemoval } from "./removal.ts";
import { factsOf } from "./view.ts";

/**
 * - `all`: the turn goes on, so calls may stay open.
 * - `closed`: the turn is over, so no call may.
 * - `advice`: only what was paid for at the advisor's rates, and what leads up to it.
 */
export type Keep = "all" | "closed" | "advice" | "nothing";

/** The indices to keep, or undefined for all of them. */
export function keptBlocks(
  { message, incomplete }: Folded,
  keep: Keep,
  history: History,
): number[] | undefined {
  const { content } = message;
  const end = {
    all: content.length,
    closed: content.length,
    advice: content.findLastIndex(isAdvice) + 1,
    nothing: 0,
  }[keep];
  const answered = new Set<string>();
  // A fallback in the client runs a pending call again. Its second result goes as empty text does, alone.
  const blocks = content.slice(0, end).map((block): Block => {
    if (!isServerResult(block)) return block;
    if (answered.has(block.tool_use_id)) return { type: "text", text: "" };
    answered.add(block.tool_use_id);
    return block;
  });
  const called = new Set(
    [...factsOf(history.view).pending, ...blocks.filter(isServerCall)].map(({ id }) => id),
  );
  // After a server-side fallback, the new model takes over only text and finished pairs.
  const handover = blocks.findLastIndex((block) => block.type === "fallback");
  const dropsBlanks = history.quirks.includes("refuses_blank_text") || blocks.every(isBlankText);

  const goes = (block: Block, _message: number, index: number): boolean => {
    if (block.type === "text") return dropsBlanks ? isBlankText(block) : isEmptyText(block);
    if (incomplete?.includes(index)) return true;
    if (isThinking(block)) return isUnsignedThinking(block) || index < handover || index === end - 1;
    if (isServerResult(block)) return !called.has(block.tool_use_id);
    if (isServerCall(block) && answered.has(block.id)) return false;
    if (isServerCall(block) || isToolCall(block)) return keep !== "all" || index < handover;
    return (block.type as string) === "connector_text" && index < handover;
  };

  if (end === content.length && !blocks.some((block, index) => goes(block, 0, index))) return undefined;
  const hidden = new Set(
    planRemoval([{ role: "assistant", content: blocks }], goes).map(({ block }) => block),
  );
  return [...blocks.keys()].filter((index) => !hidden.has(index));
}
