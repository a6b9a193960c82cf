/** The one message that a host gets for its request, read from the transcript of all the responses. */
import type { BetaStopReason } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { TurnResult } from "../../../machines/events.ts";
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
    if (entry.type === "response" && entry.role === "executor" && entry.message) {
      const { content } = entry.message;
      blocks.push(...(entry.kept?.map((index) => content[index] as Block) ?? content));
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

/** Null if the turn met a limit before the executor said anything. */
export function replyMessage(history: History, { status }: TurnResult): Received | null {
  const responses = slice(history.transcript).filter((entry) => entry.type === "response");
  const last = responses.findLast(({ role, message }) => role === "executor" && message)?.message;
  const content = replyContent(history);
  if (!last || (status === "limit_reached" && content.length === 0)) return null;
  const container = responses.findLast(({ message }) => message?.container)?.message?.container;
  return {
    ...last,
    ...(container && { container }),
    content,
    stop_reason: stopReason(last.stop_reason as BetaStopReason, status, content.some(isToolCall)),
    usage: mergeUsage(responses),
  };
}

function stopReason(reason: BetaStopReason, status: TurnResult["status"], hasCalls: boolean): BetaStopReason {
  if (hasCalls) return "tool_use";
  if (status === "limit_reached") return "pause_turn";
  if (status === "truncated" && /^(tool_use|pause_turn)$/.test(reason)) return "max_tokens";
  return reason === "tool_use" ? "end_turn" : reason;
}
