/** The one message that a host gets for its request, read from the transcript of all the responses. */
import type { BetaStopReason, BetaUsage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { keptBlocksOf, type Outcome } from "../../history/entries.ts";
import type { History } from "../../history/history.ts";
import { slice } from "../../history/log.ts";
import { factsOf } from "../../history/view.ts";
import {
  ADVISOR_NAME,
  type Block,
  isServerCall,
  isServerResult,
  isToolCall,
  type ToolCall,
  type ToolResult,
} from "../../protocol/blocks.ts";
import type { Received } from "../../protocol/fold.ts";
import { toServerPair } from "./client-consults.ts";
import { mergeUsage } from "./merged-usage.ts";

/** The blocks that the chart has kept, and those of a response in flight that it is sure to keep. */
export function replyContent(history: History): Block[] {
  const blocks: Block[] = [];
  const errorCodes = new Map<string, string | undefined>();
  for (const entry of slice(history.transcript)) {
    if (entry.type === "response" && entry.role === "executor") {
      blocks.push(...keptBlocksOf(entry));
    } else if (entry.type === "consult") {
      errorCodes.set(entry.consult.id, entry.consult.errorCode);
    } else if (entry.type === "toolResult") {
      showConsult(blocks, entry.result, errorCodes.get(entry.result.tool_use_id));
    }
  }
  blocks.push(...(history.inFlight?.blocks ?? []));

  const alive = new Set([
    ...blocks.filter(isServerResult).map((result) => result.tool_use_id),
    ...factsOf(history.view).pending.map(({ id }) => id),
  ]);
  return blocks.filter((block) =>
    isServerCall(block) ? alive.has(block.id) : !(isToolCall(block) && block.name === ADVISOR_NAME),
  );
}

/** The pair goes ahead of the host's own calls, since no server result may follow one (R38). */
function showConsult(blocks: Block[], result: ToolResult, errorCode: string | undefined): void {
  const place = blocks.findIndex((block) => isToolCall(block) && block.id === result.tool_use_id);
  if (place < 0) return;
  const firstCall = blocks.findIndex(isToolCall);
  const [call] = blocks.splice(place, 1);
  blocks.splice(firstCall, 0, ...toServerPair(call as ToolCall, result, errorCode));
}

/** Stands in for a response until one has begun, and for good if none does. */
export function blankMessage(model: string): Received {
  const usage = { input_tokens: 0, output_tokens: 0 } as BetaUsage;
  return { id: `msg_${crypto.randomUUID()}`, type: "message", role: "assistant", model, content: [], usage };
}

export function replyMessage(history: History, blank: Received): Received {
  const responses = slice(history.transcript).filter((entry) => entry.type === "response");
  const last = responses.findLast(({ role, message }) => role === "executor" && message)?.message ?? blank;
  const container = responses.findLast(({ message }) => message?.container)?.message?.container;
  const content = replyContent(history);
  return {
    ...last,
    ...(container && { container }),
    content,
    stop_reason: content.some(isToolCall) ? "tool_use" : stopReason(last, history.turn.end?.status),
    usage: { ...blank.usage, ...mergeUsage(responses) },
  };
}

/** For a reply without client calls. */
function stopReason(
  { stop_reason: reason = null }: Received,
  status?: Outcome["status"],
): BetaStopReason | null {
  if (status === "limit_reached") return "pause_turn";
  if (reason !== "tool_use" && reason !== "pause_turn") return reason;
  return status === "truncated" ? "max_tokens" : "end_turn";
}
