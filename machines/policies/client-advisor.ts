/** The client-side advisor: the executor calls an ordinary tool, and we ask the advisor model ourselves. */
import type { OpenCall } from "../../src/history/history.ts";
import { toToolResult } from "../../src/history/input.ts";
import { messagesOf } from "../../src/history/view.ts";
import { ADVISOR_NAME, textOf } from "../../src/protocol/blocks.ts";
import { type Advice, failedAdvice, readAdvice } from "../../src/protocol/consult.ts";
import type { Failure } from "../../src/protocol/failures.ts";
import type { Folded } from "../../src/protocol/fold.ts";
import { quoteTranscript } from "../../src/protocol/quote.ts";
import type { Context, PlannedRequest } from "../context.ts";
import { type AdvisorSettings, toolKey } from "../settings.ts";
import type { Step } from "../step.ts";
import { clientAdvisorSystem } from "../wording.ts";
import { currentAdvisor } from "./advisor-choice.ts";
import { advisorFailure, finishConsult, insistsOnAdvice, startConsult } from "./consults.ts";
import { book } from "./ledger.ts";

/** The next call of the client-side advisor that has no result. */
export function openConsult({ settings, history }: Context): OpenCall | undefined {
  if (!settings.advisor) return undefined;
  return history.openCalls.find(({ call, result }) => !result && toolKey(call) === ADVISOR_NAME);
}

export function planConsult(step: Step): void {
  const { system, tools, advisor, params: given } = step.settings;
  const { maxTokens, caching } = advisor as AdvisorSettings;
  const { call } = openConsult(step.context) as OpenCall;
  const info = { role: "advisor" as const, model: currentAdvisor(step.context) as string };
  // Where a request runs and whom it is billed to hold for the advisor too.
  const { inference_geo, metadata, user_profile_id, workspace_id } = given;
  const request: PlannedRequest = {
    info,
    params: {
      model: info.model,
      max_tokens: maxTokens,
      system: clientAdvisorSystem(maxTokens),
      inference_geo,
      metadata,
      user_profile_id,
      workspace_id,
    },
    messages: [quoteTranscript({ system, tools, messages: messagesOf(step.history.view) }, call.id, caching)],
  };
  step.set({ request });
  startConsult(step, call.id);
  step.record({ type: "request", ...info });
  step.flush();
}

export function recordClientAdvice(step: Step, folded: Folded): void {
  const { content, stop_reason } = folded.message;
  book(step, { folded, kept: [] });
  const text = textOf(content);
  const declined = stop_reason === "refusal";
  const advice = readAdvice({ content: { type: "advisor_result", text: declined ? "" : text, stop_reason } });
  settle(step, declined || text.trim() ? advice : failedAdvice("unavailable"));
}

export function recordClientFailure(
  step: Step,
  failure: Failure,
  folded: Folded | null,
  reached: boolean,
): void {
  book(step, { folded, kept: [], failure, reached });
  settle(step, failedAdvice(errorCodeOf(failure)));
}

export function refuseConsult(step: Step): void {
  settle(step, failedAdvice(currentAdvisor(step.context) ? "max_uses_exceeded" : "unavailable"));
}

/** The call stays open if it is to be asked again, now or by `resume`. */
function settle(step: Step, advice: Advice): void {
  const { call } = openConsult(step.context) as OpenCall;
  const { errorCode } = advice;
  finishConsult(step, call.id, advice);
  if (errorCode === "interrupted") return;
  if (currentAdvisor(step.context) && insistsOnAdvice(step.context, errorCode)) {
    step.set({ failure: advisorFailure(step.context, errorCode), discard: null });
    return;
  }
  step.set({ failure: null });
  step.record({
    type: "toolResult",
    result: toToolResult(call, resultText(advice), errorCode !== undefined),
  });
}

export function resultText({ errorCode, text, truncated }: Advice): string {
  if (errorCode) return `The advisor gave no advice (${errorCode}). Go on without it.`;
  if (!text) return "The advisor declined to advise on this.";
  return truncated ? `${text}\n\n[The advice was cut off at its token limit.]` : text;
}

/** The code that the server-side tool gives for the same trouble. */
function errorCodeOf({ kind, complaint }: Failure): string {
  if (complaint === "too_large") return "prompt_too_long";
  const codes: Partial<Record<Failure["kind"], string>> = {
    aborted: "interrupted",
    overloaded: "overloaded",
    rate_limited: "too_many_requests",
    timeout: "execution_time_exceeded",
    not_found: "model_not_found",
    permission: "model_not_found",
  };
  return codes[kind] ?? "unavailable";
}
