import { CONTINUE_MESSAGE } from "../../src/history/input.ts";
import { lastOf } from "../../src/history/log.ts";
import {
  ADVISOR_TYPE,
  type Block,
  blocksOf,
  isAdvisorBlock,
  isServerResult,
  isThinking,
} from "../../src/protocol/blocks.ts";
import type { Context, PlannedRequest } from "../context.ts";
import type { RequestOrder } from "../effects.ts";
import { Step } from "../step.ts";
import { isClientSide, isMidCall, maxUses } from "./advisor-choice.ts";
import { advisorTool, prefixOf } from "./advisor-offer.ts";
import { trimBreakpoints } from "./caching.ts";
import { hidePendingCalls, startConsult } from "./consults.ts";
import { addGuidance } from "./guidance.ts";
import { canDropBlocks, hasUnboundThinking, paramsOf } from "./request-params.ts";
import { withMessages } from "./threads.ts";

export function planRequest(step: Step): void {
  const { trial, counts, failure } = step.context;
  if ((step.history.paused || counts.pauses > 0) && !failure)
    step.emit({ type: "resume", count: counts.pauses });
  if (counts.attempts === 0) step.count({ steps: counts.steps + 1 });
  if (trial) {
    const guess = new Step(step.context);
    guess.learn(trial.quirk);
    step.set({ request: plan(guess), trial: { ...trial, history: guess.history, events: guess.events } });
  } else {
    step.set({ request: plan(step) });
  }
  // A response id continues only once.
  step.set({ thread: null });
  step.flush();
}

function plan(step: Step): PlannedRequest {
  // Hiding blocks can call for a note; a note restarts the server's count, which can withdraw the tool.
  hideWhatHasNoTool(step);
  avoidPrefill(step);
  addGuidance(step);
  hideWhatHasNoTool(step);
  trimBreakpoints(step);

  const { settings } = step;
  const tool = advisorTool(step.context);
  const prefix = prefixOf(settings, tool);
  if (prefix !== step.history.setup?.prefix)
    step.record({ type: "setup", tools: settings.digests.tools, prefix });
  if (hasUnboundThinking(step.context) && !canDropBlocks(step.context)) {
    step.hide("invalid_thinking", isThinking);
    avoidPrefill(step);
  }

  const info = {
    role: "executor" as const,
    model: settings.model,
    ...(tool?.type === ADVISOR_TYPE && {
      advisor: { model: tool.model, maxTokens: tool.max_tokens as number },
    }),
  };
  const request = withMessages(step.context, { info, params: paramsOf(step, tool) });
  for (const { id, isAdvisor } of step.facts.pending) if (isAdvisor) startConsult(step, id);
  step.record({ type: "request", ...info });
  return request;
}

/** R7. An update waits for pending calls, so this is for one after a failure, or a reopened history. */
function hideWhatHasNoTool(step: Step): void {
  const { setup, quirks } = step.history;
  const { pending, hasAdvisorBlocks } = step.facts;
  if (pending.length === 0 && !hasAdvisorBlocks) return;
  const isOffered = !isClientSide(step.context) && maxUses(step.context) > 0;
  const toolsChanged = setup !== null && setup.tools !== step.settings.digests.tools;
  hidePendingCalls(step, ({ isAdvisor }) => (isAdvisor ? !isOffered : toolsChanged));
  if (
    step.facts.hasAdvisorBlocks &&
    !isOffered &&
    quirks.some((quirk) => quirk === "refuses_blocks_without_tool" || quirk === "refuses_server_advisor")
  ) {
    step.hide("advisor_removed", isAdvisorBlock);
  }
}

/** R19 and R21: only a pause, a pending call or a server result may end the history in an assistant message. */
function avoidPrefill(step: Step): void {
  const { view, paused, quirks } = step.history;
  const message = lastOf(view)?.message;
  if (message?.role !== "assistant") return;
  const last = blocksOf(message).at(-1) as Block;
  const mayEndSo =
    paused ||
    step.facts.pending.length > 0 ||
    (isServerResult(last) && !quirks.includes("refuses_trailing_result"));
  if (!mayEndSo || (last.type === "text" && last.text !== last.text.trimEnd())) askToContinue(step);
}

export function askToContinue(step: Step): void {
  if (!step.settings.addsMessages) return;
  hidePendingCalls(step);
  step.note("continue", CONTINUE_MESSAGE);
}

export function orderOf(context: Context): RequestOrder {
  const request = context.request as PlannedRequest;
  const reportsStart = request.info.role === "executor" && (context.trial !== null || isMidCall(context));
  return { type: "send", request, idleTimeoutMs: context.settings.idleTimeoutMs, reportsStart };
}

/** The API has taken the request: if it tried a guess, the guess was right. */
export function acceptRequest(step: Step): void {
  const { trial } = step.context;
  if (trial?.history) {
    step.set({ history: trial.history, trial: null });
    for (const event of trial.events) step.emit(event);
    step.flush();
  }
}
