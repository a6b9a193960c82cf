/** New options. Bounds hold at once; what shapes the request waits until no call depends on the old shape. */
import type { Context } from "../context.ts";
import type { EventOf } from "../events.ts";
import type { Step } from "../step.ts";
import { isMidCall } from "./advisor-choice.ts";

export function stageUpdate(step: Step, { settings, resetsAdvisor }: EventOf<"update">): void {
  const { budgetUsd, prices, maxSteps, maxResumes, retry, idleTimeoutMs } = settings;
  // Parameters may be what lets a pending call go on, unless they are meant for another model.
  const { params, maxTokens } = settings.model === step.settings.model ? settings : step.settings;
  step.set({
    settings: {
      ...step.settings,
      budgetUsd,
      prices,
      maxSteps,
      maxResumes,
      retry,
      idleTimeoutMs,
      params,
      maxTokens,
    },
    staged: { settings, resetsAdvisor: resetsAdvisor || step.context.staged?.resetsAdvisor === true },
  });
  if (!step.context.request && canAdoptUpdate(step.context)) adoptUpdate(step);
}

export function canAdoptUpdate(context: Context): boolean {
  const { staged, history } = context;
  if (!staged || history.openCalls.length > 0) return false;
  // After a failure, the update may be the only way for a pending call to go on.
  return !isMidCall(context) || history.turn.end?.status === "failed";
}

export function adoptUpdate(step: Step): void {
  const staged = step.context.staged as NonNullable<Context["staged"]>;
  step.set({ settings: staged.settings, staged: null, trial: null });
  const { model, unusable, errors } = step.history.advisor;
  if (staged.resetsAdvisor && (model !== null || unusable.length + errors.length > 0)) {
    step.record({ type: "advisor", model: null, reason: "update", unusable: [] });
  }
}
