/** When a failed request is sent again, and what the caller is told when it is not. */
import type { ErrorCode } from "../../src/protocol/errors.ts";
import type { Failure } from "../../src/protocol/failures.ts";
import { validAdvisors } from "../../src/protocol/models.ts";
import type { Context } from "../context.ts";
import type { Step } from "../step.ts";
import { failTurn } from "./turns.ts";

const MAX_BACKOFF_MS = 30_000;
const MAX_RETRY_AFTER_MS = 60_000;

export function canRetry({ failure, counts, settings }: Context): boolean {
  const { kind, retryable } = failure as Failure;
  // `insistsOnAdvice` has counted the advisor's attempts already.
  return retryable && (kind === "advisor_failed" || counts.attempts + 1 < settings.retry.maxAttempts);
}

/** Whether a host has seen output that another attempt would write again. */
export function wouldRepeatOutput({ settings, discard }: Context): boolean {
  return Boolean(settings.outputIsFinal && discard && discard.text + discard.thinking);
}

function attemptOf({ failure, counts }: Context): number {
  return failure?.kind === "advisor_failed" ? counts.consultRetries : counts.attempts;
}

/** The wait is a random time in this range. It never undercuts the server's wish, up to a bound. */
export function delayOf(context: Context): { minMs: number; maxMs: number } {
  const backoff = Math.min(
    context.settings.retry.baseDelayMs * 2 ** Math.min(attemptOf(context) - 1, 30),
    MAX_BACKOFF_MS,
  );
  const wish = Math.min(context.failure?.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS);
  return { minMs: wish + backoff / 2, maxMs: wish + backoff };
}

export function scheduleRetry(step: Step): void {
  const { kind } = step.context.failure as Failure;
  step.count({ [kind === "advisor_failed" ? "consultRetries" : "attempts"]: attemptOf(step.context) + 1 });
  announceRetry(step, delayOf(step.context).maxMs);
  step.flush();
}

export function announceRetry(step: Step, delayMs: number): void {
  const { kind: reason, message } = step.context.failure as Failure;
  const attempt = attemptOf(step.context) + 1;
  step.record({ type: "retry", reason, attempt, delayMs });
  step.emit({
    type: "retry",
    reason,
    message,
    attempt,
    delayMs,
    discard: step.context.discard ?? { text: "", thinking: "" },
  });
}

export function giveUp(step: Step): void {
  const { trial, failure: latest } = step.context;
  // A guess that was refused too says nothing about the first refusal.
  const failure = trial && latest?.kind === "invalid_request" ? trial.cause : (latest as Failure);
  const [code, advice] = explain(step.context, failure);
  failTurn(step, { code, message: `${failure.message} ${advice}`.trim(), failure });
}

export const CONTEXT_ADVICE =
  "The conversation has outgrown the model's context, and is intact. Turn on compaction with update({ params: { context_management, betas } }), or go back with fork({ turns }).";

function explain(context: Context, { kind, complaint, retryable }: Failure): [ErrorCode, string] {
  const { settings, counts, request } = context;
  const again = settings.addsMessages ? "Call resume() to try again." : "Send the request again.";
  if (retryable && wouldRepeatOutput(context))
    return ["output_interrupted", `A retry would repeat output that has been shown. ${again}`];
  if (complaint === "too_large") return ["context_overflow", CONTEXT_ADVICE];
  if (complaint === "invalid_pair") {
    const others = validAdvisors(settings.model).filter((model) => model !== request?.info.advisor?.model);
    return [
      "invalid_advisor_pair",
      `Choose another advisor for ${settings.model}, such as ${others.slice(0, 4).join(", ")}.`,
    ];
  }
  if (complaint === "advisor" && settings.advisor?.mode === "server" && request?.info.advisor) {
    return [
      "advisor_unsupported",
      'If this endpoint has no advisor tool, set advisor.mode to "auto" or "client".',
    ];
  }
  switch (kind) {
    case "authentication":
    case "permission":
    case "billing":
    case "not_found":
    case "invalid_request":
    case "client_error":
      return [kind, ""];
    case "advisor_failed":
      return [kind, `advisor.onError is "fail". ${again}`];
    default:
      return ["retries_exhausted", `(${kind}, attempt ${counts.attempts + 1}.) ${again}`];
  }
}
