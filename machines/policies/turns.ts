/** How a turn starts, goes on and ends. */
import type { Limit, Outcome, TurnStatus } from "../../src/history/entries.ts";
import { lengthOf, slice } from "../../src/history/log.ts";
import type { ToolResult } from "../../src/protocol/blocks.ts";
import { failure } from "../../src/protocol/failures.ts";
import { type Context, FRESH_RUN } from "../context.ts";
import type { Emitted, EventOf, TurnError, TurnResult } from "../events.ts";
import { repairEvent, type Step } from "../step.ts";
import { abandonConsults, hidePendingCalls } from "./consults.ts";
import { addGuidance } from "./guidance.ts";
import { book } from "./ledger.ts";
import { answerCall, answerOpenCalls, unansweredCalls } from "./tools.ts";

function beginRun(step: Step): void {
  const { journal, history } = step.context;
  step.set({ journal: journal && { ...journal, error: null }, ...FRESH_RUN });
  // Nobody could listen yet when the messages came in.
  const first = history.transcript[0]?.[0];
  if (first?.type === "import" && first.changes.length > 0 && history.setup === null) {
    step.emit({ ...repairEvent("imported"), changes: first.changes });
  }
}

/** Closes whatever the last turn left open, then adds the input. */
export function beginTurn(step: Step, { message, consult }: EventOf<"send">): void {
  beginRun(step);
  answerOpenCalls(step);
  hidePendingCalls(step);
  const { view } = step.history;
  let start = lengthOf(view);
  while (start > 0 && slice(view, start - 1, start)[0]?.message.role === "system") start -= 1;
  // R29: a system message cannot precede a user message.
  const trailing = slice(view, start).filter((row) => row.message.content?.length);
  if (trailing.length > 0) step.hide("system_message_moved", (_, position) => position >= start, start);
  step.record({ type: "input", message, ...(consult && { consult }) });
  if (trailing.length > 0) addGuidance(step);
  for (const row of trailing) step.note("system_message_moved", row.message);
}

export function resumeTurn(step: Step, results: readonly ToolResult[], pauses = 0): void {
  beginRun(step);
  step.count({ pauses });
  for (const result of results) answerCall(step, result);
}

export function isTurnOver({ history }: Context): boolean {
  return history.turn.end?.final === true;
}

/** Resuming a finished turn gives its result again, so it is always safe to resume after a crash. */
export function recallOutcome(step: Step): void {
  beginRun(step);
  const outcome = step.history.turn.end as Outcome;
  const error: TurnError = {
    code: "nothing_to_resume",
    message: "There is no turn to resume. Start one with send().",
  };
  step.set({ outcome, error: outcome.status === "failed" ? error : null });
}

export function failTurn(step: Step, error: TurnError, final?: true): void {
  step.set({ outcome: { status: "failed", code: error.code, ...(final && { final }) }, error });
}

export function halt(step: Step, { error }: EventOf<"abort">): void {
  if (error) failTurn(step, error);
  else step.set({ isAborted: true, outcome: step.context.outcome ?? { status: "aborted" } });
}

export function reachLimit(step: Step, limit: Limit): void {
  step.set({ outcome: { status: "limit_reached", limit } });
}

export function endTurn(step: Step): void {
  // A request that was recorded, but stopped before it was sent.
  if (step.history.inFlight)
    book(step, { folded: null, kept: [], failure: failure("aborted", ""), reached: false });
  abandonConsults(step, "interrupted");
  if (!isTurnOver(step.context)) step.record({ type: "end", outcome: step.context.outcome as Outcome });
  step.set({ request: null, trial: null, running: [] });
  step.flush();
}

export function abandonSave(step: Step): void {
  const message =
    "The store did not confirm the last write in time for the abort. Call resume() once it answers.";
  step.set({ error: { code: "store_failed", message } });
}

export function turnReport(context: Context): Emitted {
  const error = context.journal?.error ?? context.error;
  if (error) return { type: "turnFailed", error };
  const { status, final: _, code: __, ...details } = context.outcome as Outcome;
  const { text, consults, usage } = context.history.turn;
  const toolCalls = status === "awaiting_tools" ? unansweredCalls(context).map(({ call }) => call) : [];
  const result: TurnResult = { status: status as TurnStatus, text, consults, usage, ...details, toolCalls };
  return { type: "turnEnded", result };
}
