/** Following each consult from its call to its end, on the server or from the client side. */
import type { History } from "../../src/history/history.ts";
import type { PendingCall } from "../../src/history/view.ts";
import { type Block, pairId } from "../../src/protocol/blocks.ts";
import { type Advice, failedAdvice, severityOf } from "../../src/protocol/consult.ts";
import { type Failure, failure } from "../../src/protocol/failures.ts";
import type { Context } from "../context.ts";
import type { Step } from "../step.ts";
import { currentAdvisor } from "./advisor-choice.ts";

export function startConsult(step: Step, id: string): void {
  const { request } = step.context;
  if (step.history.consulting.some((call) => call.id === id)) return;
  const model = request?.info.advisor?.model ?? currentAdvisor(step.context) ?? "unknown";
  step.record({ type: "consultStarted", id, model });
  step.emit({ type: "consultStarted", id, model });
}

/** `blocks` are those that lead up to the advice. They are saved at once, since it was paid for. */
export function finishConsult(step: Step, id: string, advice: Advice, blocks?: Block[]): void {
  // A call that was pending in imported messages has not been reported yet.
  startConsult(step, id);
  const { model, since } = step.history.consulting.find(
    (call) => call.id === id,
  ) as History["consulting"][number];
  const consult = { id, model, durationMs: step.context.now - since, ...advice };
  if (!advice.errorCode) step.count({ consultRetries: 0 });
  step.record({ type: "consult", consult, ...(blocks?.length && { blocks }) });
  step.emit({ type: "consultFinished", consult });
  if (blocks?.length) step.flush();
}

/** Ends every consult whose call is not pending in the view. */
export function abandonConsults(step: Step, errorCode: "unanswered" | "interrupted"): void {
  for (const { id } of step.history.consulting) {
    if (!step.facts.pending.some((call) => call.id === id)) finishConsult(step, id, failedAdvice(errorCode));
  }
}

/** The API has no way to cancel a pending call, other than to leave it out. */
export function hidePendingCalls(
  step: Step,
  goes: (call: PendingCall) => boolean = () => true,
  errorCode: "unanswered" | "interrupted" = "interrupted",
): void {
  const calls = step.facts.pending.filter(goes);
  if (!calls[0]) return;
  step.hide("unanswered_call", (block) => calls.some(({ id }) => id === pairId(block)), calls[0].message);
  for (const { id, isAdvisor } of calls) if (isAdvisor) finishConsult(step, id, failedAdvice(errorCode));
}

/** Whether `onError` forbids the executor to go on after this error. The last attempt of `retry` lets it. */
export function insistsOnAdvice({ settings, counts }: Context, errorCode: string | undefined): boolean {
  if (severityOf(errorCode) === "expected") return false;
  const onError = settings.advisor?.onError;
  return (
    onError === "fail" || (onError === "retry" && counts.consultRetries + 1 < settings.retry.maxAttempts)
  );
}

export function advisorFailure({ settings }: Context, errorCode: string | undefined): Failure {
  return {
    ...failure("advisor_failed", `The advisor failed with ${errorCode}.`),
    retryable: settings.advisor?.onError === "retry",
  };
}
