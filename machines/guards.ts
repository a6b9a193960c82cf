import { factsOf } from "../src/history/view.ts";
import type { Context } from "./context.ts";
import { DECISIONS } from "./decisions.ts";
import type { EventOf, MachineEvent } from "./events.ts";
import { type Foreseen, stepFor } from "./lookahead.ts";
import { callsLeft, type Standing, standingOf } from "./policies/advisor-choice.ts";
import { openConsult } from "./policies/client-advisor.ts";
import { insistsOnAdvice } from "./policies/consults.ts";
import { canCure } from "./policies/cures.ts";
import { hasCooledDown, isCapNews, mustMoveOn } from "./policies/fallback.ts";
import { isBudgetSpent } from "./policies/ledger.ts";
import { lacksAdvice } from "./policies/responses.ts";
import { canRetry, wouldRepeatOutput } from "./policies/retries.ts";
import { wasThreadIgnored } from "./policies/threads.ts";
import { callsToRefuse, ownCalls } from "./policies/tools.ts";
import { isTurnOver } from "./policies/turns.ts";
import { canAdoptUpdate } from "./policies/updates.ts";

export type Guard = (args: { context: Context; event: MachineEvent }) => boolean;

function when<Type extends MachineEvent["type"]>(
  holds: (context: Context, event: EventOf<Type>) => unknown,
): Guard {
  return ({ context, event }) => Boolean(holds(context, event as EventOf<Type>));
}

function isDoneSaving({ journal }: Context): boolean {
  return !journal || journal.error !== null || journal.saved >= journal.due;
}

/** Client-side consults are calls too, and go before the others. */
function hasToolsToRun(context: Context): boolean {
  return !openConsult(context) && ownCalls(context).length > 0;
}

const plain = {
  isTurnOver: when(isTurnOver),
  wasAwaitingTools: when(({ history }) => history.turn.end?.status === "awaiting_tools"),
  hasOutcome: when(({ outcome }) => outcome),
  hasConsultPastCap: when((context) => openConsult(context) && callsLeft(context) === 0),
  hasAffordableConsult: when((context) => openConsult(context) && !isBudgetSpent(context)),
  hasToolsToRun: when(hasToolsToRun),
  needsCallersAnswer: when((context) => !openConsult(context) && context.history.openCalls.length),
  hasCallsToRefuse: when((context) => !openConsult(context) && callsToRefuse(context).length),
  canRunToolsAtOnce: when((context) => !context.journal && hasToolsToRun(context)),
  areToolsDone: when(({ running }) => running.length === 0),
  isAbortHeldUp: when((context) => context.isAborted && !isDoneSaving(context)),
  isLastTool: when<"tool.returned">(({ running }, { result }) =>
    running.every((id) => id === result.tool_use_id),
  ),
  canSendAtOnce: when(({ journal, history }) => !journal && !history.paused),
  canAdoptUpdate: when(canAdoptUpdate),
  needsReview: when((context) => isCapNews(context) || mustMoveOn(context) || hasCooledDown(context)),
  isBudgetSpent: when(isBudgetSpent),
  spendsBudget: when<"update">((context, { settings }) => isBudgetSpent({ ...context, settings })),
  areStepsSpent: when(
    ({ counts, settings }) => counts.steps + Number(counts.attempts === 0) > settings.maxSteps,
  ),
  areResumesSpent: when(({ counts, settings }) => counts.pauses > settings.maxResumes),
  isPaused: when(({ history }) => history.paused),
  isClientConsult: when(({ request }) => request?.info.role === "advisor"),
  hasPendingConsult: when(({ history }) => factsOf(history.view).pending.some(({ isAdvisor }) => isAdvisor)),
  hasOtherConsults: when(({ history }) => history.consulting.length > 1),
  insistsOnAdvice: when<"consult.answered">((context, { advice }) =>
    insistsOnAdvice(context, advice.errorCode),
  ),
  lacksAdvice: when<"response.completed">((context, { folded }) => lacksAdvice(context, folded)),
  wasThreadIgnored: when<"response.completed">((context, { folded }) =>
    wasThreadIgnored(context, folded.message),
  ),
  isSettled: when(({ outcome, failure }) => outcome || !failure || failure.kind === "aborted"),
  wouldRepeatOutput: when(wouldRepeatOutput),
  canCure: when(canCure),
  canRetry: when(canRetry),
  isSaved: when(({ journal }) => !journal || journal.saved >= journal.due),
  isDoneSaving: when(isDoneSaving),
  isSaveDue: when((context) => !isDoneSaving(context)),
  isCapNews: when(isCapNews),
  hasLostResponse: when(({ history }) => history.inFlight),
  mustMoveOn: when(mustMoveOn),
  hasCooledDown: when(hasCooledDown),
};

/** Whether `deciding` would take this decision, once the event is recorded. */
function leadsTo({ context, event }: Parameters<Guard>[0], decision: keyof typeof plain): boolean {
  if (context.journal) return false;
  const after = { context: stepFor(context, event as Foreseen).context, event };
  // `deciding` is not reached while a tool runs, and a decision's own guard rules it out soonest.
  if (!plain.areToolsDone(after) || !plain[decision](after)) return false;
  return DECISIONS.find(({ guard }) => !guard || plain[guard](after))?.guard === decision;
}

export const guards = {
  ...plain,
  leadsTo,
  stands: ({ context }: { context: Context }, standing: Standing) => standingOf(context) === standing,
  hasLeft: ({ context }: { context: Context }, standing: Standing) => standingOf(context) !== standing,
};
