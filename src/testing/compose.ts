import type { BetaMessage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { adviceTokens } from "./advice.ts";
import { failureOf } from "./client-advisor.ts";
import { answerPending, perform, type Stage } from "./performer.ts";
import { contextLimitOf } from "./rules-prompt.ts";
import { isPending, type Scene } from "./script.ts";
import type { ConsultStep, StopStep } from "./steps.ts";
import { usageOf } from "./usage.ts";
import { BINDING_BETA, findEdit, type WireRequest } from "./wire.ts";

const REFUSAL_DETAILS = {
  category: null,
  explanation: null,
  recommended_model: null,
  fallback_credit_token: null,
};

/** Compacts if that is due, and says whether the response ends there. */
export function compactIfDue({ prompt, draft, endpoint }: Stage, request: WireRequest): boolean {
  const edit = findEdit(request, "compact");
  const { tokens } = prompt.layout;
  const trigger = Math.min(edit?.trigger?.value ?? 150_000, contextLimitOf(prompt, endpoint));
  const due = request.compaction || (edit && tokens > trigger && prompt.sequence.last?.type !== "compaction");
  if (!due || prompt.sequence.pending.size > 0) return false;
  draft.compact(`A summary of the first ${tokens} tokens of the conversation.`);
  return Boolean(request.compaction || edit?.pause_after_compaction);
}

/** Writes a scene into the draft and says how it stops. */
export function playScene(stage: Stage, { steps, end }: Scene): StopStep {
  const { draft } = stage;
  answerPending(stage, steps);
  for (const step of steps) perform(stage, step);
  const stop = end?.kind === "stop" ? end : { kind: "stop" as const, reason: naturalStop(stage, steps) };
  if (stop.reason !== "pause_turn" || draft.iterations.length === 0) draft.runExecutor();
  return stop;
}

function naturalStop({ draft }: Stage, steps: Scene["steps"]): string {
  if (draft.parts.at(-1)?.cutJson !== undefined) return "max_tokens";
  if (draft.parts.some(({ block }) => block.type === "tool_use")) return "tool_use";
  return steps.some(isPending) ? "pause_turn" : "end_turn";
}

/** Writes the advisor model's answer to a client-side consult, or throws its error. */
export function playAdvice({ draft }: Stage, request: WireRequest, step: ConsultStep): StopStep {
  if (step.error) throw failureOf(step.error, request.model);
  draft.runExecutor();
  if (!step.unanswered) {
    const tokens = Math.max(0, adviceTokens(step, request.max_tokens) - draft.runExecutor().output);
    draft.write({ type: "text", text: step.text }, { tokens, delayMs: step.delayMs });
  }
  return { kind: "stop", reason: step.truncated ? "max_tokens" : "end_turn" };
}

export function toMessage(stage: Stage, request: WireRequest, { reason, details }: StopStep): BetaMessage {
  const { draft, prompt, chance, endpoint } = stage;
  const { stop_sequence = null, ...rest } = {
    ...(reason === "refusal" && REFUSAL_DETAILS),
    ...details,
  } as Record<string, unknown>;
  const dropped = prompt.dropped.map((path) => ({
    type: "thinking_dropped",
    path,
    reason: "prefix_binding_mismatch",
  }));
  const count = draft.parts.length;
  const message = {
    id: chance.id("msg", prompt.prefix),
    type: "message",
    role: "assistant",
    model: request.model,
    content: draft.parts.map(({ block }) => block),
    stop_reason: reason,
    stop_sequence,
    stop_details: Object.keys(rest).length > 0 ? { type: reason, ...rest } : null,
    usage: usageOf(request, draft, { begun: count, finished: count }),
    ...(endpoint.hasBeta(BINDING_BETA) && { input_transformations: dropped }),
  };
  return message as unknown as BetaMessage;
}
