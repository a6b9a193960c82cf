/** What each way for a response to end means for the view and for the turn. */
import type { Outcome } from "../../src/history/entries.ts";
import type { History } from "../../src/history/history.ts";
import { toToolResult } from "../../src/history/input.ts";
import { type Keep, keptBlocks } from "../../src/history/kept.ts";
import { type Block, isServerCall, isToolCall, textOf } from "../../src/protocol/blocks.ts";
import { type Failure, failure } from "../../src/protocol/failures.ts";
import type { Folded, Received } from "../../src/protocol/fold.ts";
import type { Context } from "../context.ts";
import type { Discard } from "../events.ts";
import type { Step } from "../step.ts";
import { abandonConsults, advisorFailure, hidePendingCalls, insistsOnAdvice } from "./consults.ts";
import { book } from "./ledger.ts";
import { followThread } from "./threads.ts";
import { answerCall } from "./tools.ts";

interface Verdict {
  keep: Keep;
  /** Absent if the turn goes on. */
  status?: Outcome["status"];
  paused?: true;
}

const CUT_OFF: Verdict = { keep: "closed", status: "truncated" };

function verdictOn({ stop_reason: reason, content }: Received): Verdict {
  switch (reason) {
    case "end_turn":
    case "stop_sequence":
      return { keep: "closed", status: "completed" };
    case "tool_use":
      if (content.some(isToolCall)) return { keep: "all" };
      return content.some(isServerCall)
        ? { keep: "all", paused: true }
        : { keep: "closed", status: "completed" };
    case "pause_turn":
    case "compaction":
      return { keep: "all", paused: true };
    case "refusal":
      return { keep: "nothing", status: "refused" };
    case "schema_enforcement_failed":
      return { keep: "advice", status: "failed" };
    default: // max_tokens, model_context_window_exceeded, server_timeout, and reasons yet to come
      return CUT_OFF;
  }
}

/** Whether the turn would complete without advice that `onError` insists on. */
export function lacksAdvice(context: Context, { message }: Folded): boolean {
  return (
    context.history.consulting.length > 0 &&
    verdictOn(message).status === "completed" &&
    insistsOnAdvice(context, "unanswered")
  );
}

export function recordResponse(step: Step, folded: Folded): void {
  const { message, unparsed } = folded;
  // Input that is not JSON gets an error result below. Where none can be added, it counts as cut off.
  const { keep, status, paused } = unparsed && !step.settings.addsMessages ? CUT_OFF : verdictOn(message);
  const kept = keptBlocks(folded, keep, step.history);
  // Only a pause that goes back unchanged is sure to be told from a prefill.
  const isResumable = paused && kept === undefined;
  book(step, { folded, kept, paused: isResumable, unanswered: status ? step.history.consulting.length : 0 });
  if (kept && (keep === "advice" || keep === "nothing")) discardRest(step, message.content, kept);
  followThread(step, message, kept === undefined && status !== "truncated");
  step.set({ failure: null });
  step.count({ attempts: 0, pauses: paused ? step.context.counts.pauses + 1 : 0 });

  for (const [index, json] of Object.entries(unparsed ?? {})) {
    const { call } =
      step.history.openCalls.find((open) => open.call === message.content[Number(index)]) ?? {};
    if (call)
      answerCall(
        step,
        toToolResult(call, `Error: the input is not a JSON object: ${json.slice(0, 1000)}`, true),
      );
  }
  abandonConsults(step, status === "completed" ? "unanswered" : "interrupted");
  if (status) conclude(step, status, message);
}

function conclude(step: Step, status: Outcome["status"], { stop_reason, stop_details }: Received): void {
  const stop = { stopReason: stop_reason as string, ...(stop_details && { stopDetails: stop_details }) };
  if (status === "failed") {
    const code = "schema_enforcement_failed";
    const message =
      "The model could not keep to the schema of the output or of a strict tool. Simplify the schema, or call resume() to try again.";
    step.set({ outcome: { status, code, ...stop }, error: { code, message } });
    return;
  }
  hidePendingCalls(step, undefined, status === "completed" ? "unanswered" : "interrupted");
  const { start, responses } = step.history.turn;
  if (status === "refused" && responses === 0)
    step.hide("refused_input", (_, message) => message >= start, start);
  step.set({ outcome: { status, final: true, ...stop } });
}

/** Keeps nothing half-made, but all that leads up to advice, so that it is not bought again. */
export function recordBrokenResponse(
  step: Step,
  cause: Failure,
  folded: Folded | null,
  reached: boolean,
  errorCode: "interrupted" | "unanswered" = "interrupted",
): void {
  const content = folded?.message.content ?? [];
  const kept = folded ? (keptBlocks(folded, "advice", step.history) ?? [...content.keys()]) : [];
  book(step, { folded, kept, failure: cause, reached, unanswered: step.history.consulting.length });
  abandonConsults(step, errorCode);
  step.set({ failure: cause, discard: folded && discardRest(step, content, kept) });
  // With advice kept, the next request is a new one.
  if (kept.length > 0) step.count({ attempts: 0, steps: step.context.counts.steps + 1 });
}

export function recordUnadvisedResponse(step: Step, folded: Folded): void {
  recordBrokenResponse(step, advisorFailure(step.context, "unanswered"), folded, true, "unanswered");
}

/** Nothing is kept, since even advice was given without the history. */
export function recordUnthreadedResponse(step: Step, folded: Folded): void {
  const cause: Failure = {
    ...failure("invalid_request", "The endpoint ignored the thread."),
    complaint: "thread_unsupported",
  };
  book(step, { folded, kept: [], failure: cause, unanswered: step.history.consulting.length });
  step.set({ failure: cause, discard: discardRest(step, folded.message.content, []) });
}

/** Closes a request that was under way when its process ended. */
export function recoverLostResponse(step: Step): void {
  const { blocks } = step.history.inFlight as NonNullable<History["inFlight"]>;
  const folded = blocks.length > 0 ? { message: { content: blocks } } : null;
  recordBrokenResponse(step, failure("connection", "The process ended during the request."), folded, true);
}

/** Takes back the text and thinking behind the last block that was kept. */
function discardRest(step: Step, content: readonly Block[], kept: readonly number[]): Discard {
  const blocks = content.slice((kept.at(-1) ?? -1) + 1);
  const text = textOf(blocks);
  const thinking = blocks.map((block) => (block.type === "thinking" ? block.thinking : "")).join("");
  if (text || thinking) step.emit({ type: "discard", text, thinking });
  return { text, thinking };
}
