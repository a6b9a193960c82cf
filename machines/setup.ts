/** The vocabulary of the charts: every guard and action by name. Their bodies are in `policies/`. */
import { type ActionFunction, enqueueActions, setup } from "xstate";
import type { Limit } from "../src/history/entries.ts";
import { factsOf } from "../src/history/view.ts";
import { failure } from "../src/protocol/failures.ts";
import type { Context, Journal, MachineInput } from "./context.ts";
import { missingEffects, type RequestCommand, type ToolsCommand } from "./effects.ts";
import type { Emitted, EventOf, MachineEvent } from "./events.ts";
import { callsLeft, type Standing, standingOf } from "./policies/advisor-choice.ts";
import {
  openConsult,
  planConsult,
  recordClientAdvice,
  recordClientFailure,
  refuseConsult,
} from "./policies/client-advisor.ts";
import { advisorFailure, finishConsult, insistsOnAdvice, startConsult } from "./policies/consults.ts";
import { canCure, cure } from "./policies/cures.ts";
import { comeBack, hasCooledDown, isCapNews, moveOn, mustMoveOn, reportCap } from "./policies/fallback.ts";
import { isBudgetSpent } from "./policies/ledger.ts";
import { acceptRequest, orderOf, planRequest } from "./policies/requests.ts";
import {
  lacksAdvice,
  recordBrokenResponse,
  recordResponse,
  recordUnadvisedResponse,
  recoverLostResponse,
} from "./policies/responses.ts";
import { canRetry, giveUp, scheduleRetry, wouldRepeatOutput } from "./policies/retries.ts";
import {
  callsToRefuse,
  ownCalls,
  recordToolReturn,
  refuseCalls,
  runningCalls,
  startTools,
} from "./policies/tools.ts";
import {
  abandonSave,
  beginTurn,
  endTurn,
  halt,
  isTurnOver,
  reachLimit,
  recallOutcome,
  resumeTurn,
  turnReport,
} from "./policies/turns.ts";
import { adoptUpdate, canAdoptUpdate, stageUpdate } from "./policies/updates.ts";
import { Step } from "./step.ts";

/** The states of a turn as callers see them. Each is a tag on one or more states of the chart. */
export type TurnState =
  "idle" | "streaming" | "advisorPending" | "resuming" | "runningTools" | "awaitingTools" | "errorFallback";

type Action<Params = undefined> = ActionFunction<
  Context,
  MachineEvent,
  MachineEvent,
  Params,
  never,
  never,
  never,
  never,
  Emitted
>;
type Guard = (args: { context: Context; event: MachineEvent }) => boolean;

/** Makes an action of a policy. `Type` is the event on whose transitions the chart names it. */
function act<Type extends MachineEvent["type"], Params = undefined>(
  policy: (step: Step, event: EventOf<Type>, params: Params) => void,
): Action<Params> {
  return enqueueActions(({ context, event, enqueue }, params) => {
    const step = new Step(context, event.at);
    policy(step, event as EventOf<Type>, params as Params);
    if (step.hasChanged) enqueue.assign(step.context);
    for (const emitted of step.events) enqueue.emit(emitted);
  }) as Action<Params>;
}

/** Makes an action that tells an effect something. */
function tell(
  tells: (
    context: Context,
    event: MachineEvent,
  ) => [effect: "request" | "tools", command: RequestCommand | ToolsCommand],
): Action {
  return enqueueActions(({ context, event, enqueue }) => enqueue.sendTo(...tells(context, event))) as Action;
}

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

export const chart = setup({
  types: {} as {
    context: Context;
    events: MachineEvent;
    emitted: Emitted;
    input: MachineInput;
    tags: TurnState;
  },
  actors: missingEffects,
  guards: {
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
    areStepsSpent: when(
      ({ counts, settings }) => counts.steps + Number(counts.attempts === 0) > settings.maxSteps,
    ),
    areResumesSpent: when(({ counts, settings }) => counts.pauses > settings.maxResumes),
    isPaused: when(({ history }) => history.paused),
    isClientConsult: when(({ request }) => request?.info.role === "advisor"),
    hasPendingConsult: when(({ history }) =>
      factsOf(history.view).pending.some(({ isAdvisor }) => isAdvisor),
    ),
    hasOtherConsults: when(({ history }) => history.consulting.length > 1),
    insistsOnAdvice: when<"consult.answered">((context, { advice }) =>
      insistsOnAdvice(context, advice.errorCode),
    ),
    lacksAdvice: when<"response.completed">((context, { folded }) => lacksAdvice(context, folded)),
    isSettled: when(({ outcome, failure }) => outcome || !failure),
    wouldRepeatOutput: when(wouldRepeatOutput),
    canCure: when(canCure),
    canRetry: when(canRetry),
    isSaved: when(({ journal }) => !journal || journal.saved >= journal.due),
    isDoneSaving: when(isDoneSaving),
    isSaveDue: when(({ journal }) => journal && !journal.error && journal.saved < journal.due),
    isCapNews: when(isCapNews),
    hasLostResponse: when(({ history }) => history.inFlight),
    mustMoveOn: when(mustMoveOn),
    hasCooledDown: when(hasCooledDown),
    stands: ({ context }, standing: Standing) => standingOf(context) === standing,
    hasLeft: ({ context }, standing: Standing) => standingOf(context) !== standing,
  },
  actions: {
    beginTurn: act<"send">(beginTurn),
    resumeTurn: act<"resume">((step, { pauses = 0 }) => {
      resumeTurn(step);
      step.count({ pauses });
    }),
    takeResults: act<"submit">((step, { results, isAborted }) => {
      resumeTurn(step, results);
      if (isAborted) halt(step, { type: "abort" });
    }),
    recallOutcome: act(recallOutcome),
    rejectCommand: act((step, { type }) => step.emit({ type: "commandRejected", command: type })),
    stageUpdate: act<"update">(stageUpdate),
    adoptUpdate: act(adoptUpdate),
    halt: act<"abort">(halt),
    reachLimit: act<MachineEvent["type"], Limit>((step, _, limit) => reachLimit(step, limit)),
    noteAbort: act((step) => step.set({ isAborted: true })),
    abandonSave: act(abandonSave),
    handOver: act((step) => step.set({ outcome: { status: "awaiting_tools" } })),
    endTurn: act(endTurn),
    reportTurn: act((step) => step.emit(turnReport(step.context))),

    planRequest: act(planRequest),
    sendRequest: tell((context) => ["request", orderOf(context)]),
    acceptRequest: act(acceptRequest),
    stopRequest: tell(() => [
      "request",
      { type: "stop", failure: failure("aborted", "The turn was stopped.") },
    ]),
    cutResponse: tell((context, event) => [
      "request",
      {
        type: "stop",
        failure: advisorFailure(context, (event as EventOf<"consult.answered">).advice.errorCode),
      },
    ]),
    recordResponse: act<"response.completed">((step, { folded }) => recordResponse(step, folded)),
    recordUnadvisedResponse: act<"response.completed">((step, { folded }) =>
      recordUnadvisedResponse(step, folded),
    ),
    recordBrokenResponse: act<"response.failed">((step, event) =>
      recordBrokenResponse(step, event.failure, event.folded, event.reached),
    ),
    recoverLostResponse: act(recoverLostResponse),
    cure: act(cure),
    scheduleRetry: act(scheduleRetry),
    noteTime: act(() => {}),
    giveUp: act(giveUp),

    startConsult: act<"consult.called">((step, { id }) => {
      startConsult(step, id);
      step.flush();
    }),
    finishConsult: act<"consult.answered">((step, { id, advice, blocks }) =>
      finishConsult(step, id, advice, blocks),
    ),
    planConsult: act(planConsult),
    refuseConsult: act(refuseConsult),
    recordClientAdvice: act<"response.completed">((step, { folded }) => recordClientAdvice(step, folded)),
    recordClientFailure: act<"response.failed">((step, event) =>
      recordClientFailure(step, event.failure, event.folded, event.reached),
    ),
    moveOn: act(moveOn),
    comeBack: act(comeBack),
    reportCap: act(reportCap),

    startTools: act(startTools),
    refuseCalls: act(refuseCalls),
    announceTools: act((step) => {
      for (const call of runningCalls(step.context)) step.emit({ type: "toolStarted", call });
    }),
    runTools: tell((context) => ["tools", { type: "run", calls: runningCalls(context) }]),
    spareTools: act((step) => step.set({ unrun: step.context.running })),
    abortTools: tell(() => ["tools", { type: "abort" }]),
    recordToolReturn: act<"tool.returned">((step, { result }) => recordToolReturn(step, result)),

    recordSave: act<"saved">((step, { length }) =>
      step.set({ journal: { ...(step.context.journal as Journal), saved: length } }),
    ),
    recordSaveError: act<"save.failed">((step, { error }) =>
      step.set({ journal: { ...(step.context.journal as Journal), error } }),
    ),
  },
});
