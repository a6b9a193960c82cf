/**
 * Cures for refused requests. A cure counts only if it changes something, and each change can be made
 * just once, so curing always comes to an end.
 */
import type { EditReason } from "../../src/history/entries.ts";
import { lastOf } from "../../src/history/log.ts";
import { messagesOf } from "../../src/history/view.ts";
import {
  type Block,
  blocksOf,
  isAdvisorBlock,
  isBlankText,
  isServerCall,
  isServerResult,
  isThinking,
  isToolCall,
  pairId,
} from "../../src/protocol/blocks.ts";
import type { Complaint, Failure } from "../../src/protocol/failures.ts";
import { copyJson, measure } from "../../src/protocol/json.ts";
import type { Context, PlannedRequest } from "../context.ts";
import { repairEvent, Step } from "../step.ts";
import { abandonConsults, hidePendingCalls } from "./consults.ts";
import { rejectInput } from "./rejected-input.ts";
import { askToContinue } from "./requests.ts";
import { announceRetry } from "./retries.ts";
import { isContinuation, loseThread } from "./threads.ts";

type Cure = (step: Step, failure: Failure, request: PlannedRequest) => void;

const CURES: Partial<Record<Complaint, Cure>> = {
  thread_lost(step) {
    if (isContinuation(step.context)) loseThread(step);
  },
  thread_unsupported(step, _, { params }) {
    if (params.thread) step.learn("refuses_threads");
  },
  thinking_unbound(step, _, { params }) {
    const wasDropping = JSON.stringify(params.thinking ?? {}).includes("drop_block");
    if (wasDropping || step.history.quirks.includes("checks_thinking"))
      step.hide("invalid_thinking", isThinking);
    else step.learn("checks_thinking");
  },
  binding_refused(step) {
    if (step.history.unboundThinking) step.learn("refuses_block_binding");
  },
  thinking_invalid(step) {
    step.hide("invalid_thinking", isThinking);
  },
  advice_invalid(step) {
    step.hide("invalid_advice", isAdvisorBlock);
  },
  unpaired(step, { message }) {
    const named = new Set<string | undefined>(message.split(/[^\w-]+/));
    step.hide(
      "orphaned_result",
      (block) => (isServerCall(block) || isServerResult(block)) && named.has(pairId(block)),
    );
  },
  // Some gateways give every response's call the same id.
  duplicate_id(step) {
    const seen = new Map<string, number>();
    const stamp = step.history.edits;
    replaceBlocks(step, "duplicate_id", (block) => {
      const id = pairId(block) as string;
      if (isToolCall(block)) seen.set(id, (seen.get(id) ?? -1) + 1);
      const repeats = seen.get(id);
      return repeats
        ? { ...block, [isToolCall(block) ? "id" : "tool_use_id"]: `${id}_${stamp}_${repeats}` }
        : block;
    });
  },
  tool_missing(step) {
    hidePendingCalls(step);
  },
  blank_text(step) {
    step.learn("refuses_blank_text");
    step.hide("blank_text", isBlankText);
  },
  prefill(step) {
    if (!step.settings.addsMessages || lastOf(step.history.view)?.message.role !== "assistant") return;
    if (!step.history.paused) step.learn("refuses_trailing_result");
    askToContinue(step);
  },
  // The marker is valid only with the beta or the middleware that made it.
  fallback_marker(step) {
    step.hide("fallback_marker", ({ type }) => type === "fallback");
  },
  surrogate(step) {
    replaceBlocks(step, "ill_formed_text", (block) => (measure(block).wellFormed ? block : copyJson(block)));
  },
  cache_refused(step, _, { params }) {
    if (params.cache_control) step.learn("refuses_automatic_cache");
  },
  container_gone(step) {
    if (!step.history.container) return;
    step.record({ type: "containerLost" });
    step.emit(repairEvent("container_lost"));
  },
  // Gateways word this in many ways, so the alternative is tried once and judged by whether it works.
  advisor(step, cause, { info }) {
    if (step.context.trial) return;
    const canSwitch = info.advisor && step.settings.advisor?.mode === "auto";
    if (!canSwitch && (info.advisor || !step.facts.hasAdvisorBlocks)) return;
    const quirk = canSwitch ? "refuses_server_advisor" : "refuses_blocks_without_tool";
    step.set({ trial: { quirk, cause, history: null, events: [] } });
  },
};

function replaceBlocks(step: Step, reason: EditReason, replace: (block: Block) => Block): void {
  const edits = messagesOf(step.history.view).flatMap((row, message) =>
    blocksOf(row).flatMap((found, block) => {
      const replacement = replace(found);
      return replacement === found ? [] : { message, block, replacement };
    }),
  );
  step.edit(reason, edits);
}

function tryCure(step: Step): boolean {
  const { failure, request } = step.context as Context & { failure: Failure; request: PlannedRequest };
  const isCured = (): boolean => step.hasChanged || step.events.length > 0;
  if (failure.complaint) CURES[failure.complaint]?.(step, failure, request);
  if (!isCured() && failure.kind === "invalid_request") rejectInput(step, failure);
  return isCured();
}

export function canCure(context: Context): boolean {
  return tryCure(new Step(context));
}

export function cure(step: Step): void {
  tryCure(step);
  abandonConsults(step, "interrupted");
  // An error event can come after output has been shown.
  if (step.context.discard && !step.context.outcome) announceRetry(step, 0);
}
