/** Everything that the charts do, by name. The bodies are in `policies/`. */
import { type ActionFunction, enqueueActions, sendTo } from "xstate";
import type { Limit } from "../src/history/entries.ts";
import { failure } from "../src/protocol/failures.ts";
import type { Context, Journal } from "./context.ts";
import type { RequestCommand, ToolsCommand } from "./effects.ts";
import type { Emitted, EventOf, MachineEvent } from "./events.ts";
import { type Foreseen, stepFor } from "./lookahead.ts";
import {
  planConsult,
  recordClientAdvice,
  recordClientFailure,
  refuseConsult,
} from "./policies/client-advisor.ts";
import { advisorFailure, finishConsult, startConsult } from "./policies/consults.ts";
import { cure } from "./policies/cures.ts";
import { comeBack, moveOn, reportCap } from "./policies/fallback.ts";
import { acceptRequest, orderOf, planRequest } from "./policies/requests.ts";
import {
  recordBrokenResponse,
  recordUnadvisedResponse,
  recordUnthreadedResponse,
  recoverLostResponse,
} from "./policies/responses.ts";
import { giveUp, scheduleRetry } from "./policies/retries.ts";
import { refuseCalls, runningCalls, startTools } from "./policies/tools.ts";
import {
  abandonSave,
  endTurn,
  halt,
  reachLimit,
  recallOutcome,
  resumeTurn,
  turnReport,
} from "./policies/turns.ts";
import { adoptUpdate, stageUpdate } from "./policies/updates.ts";
import { Step } from "./step.ts";

export type Action<Params = undefined> = ActionFunction<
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

/** Makes an action that takes over a step's context and emits its events. */
function commit<Params>(
  stepOf: (context: Context, event: MachineEvent, params: Params) => Step,
): Action<Params> {
  return enqueueActions(({ context, event, enqueue }, params) => {
    const step = stepOf(context, event, params as Params);
    if (step.hasChanged) enqueue.assign(step.context);
    for (const emitted of step.events) enqueue.emit(emitted);
  }) as Action<Params>;
}

/** Makes an action of a policy. `Type` is the event on whose transitions the chart names it. */
function act<Type extends MachineEvent["type"], Params = undefined>(
  policy: (step: Step, event: EventOf<Type>, params: Params) => void,
): Action<Params> {
  return commit<Params>((context, event, params) => {
    const step = new Step(context, event.at);
    policy(step, event as EventOf<Type>, params);
    return step;
  });
}

/** Makes an action that tells an effect something. */
function tell<Effect extends "request" | "tools">(
  effect: Effect,
  commandOf: (
    context: Context,
    event: MachineEvent,
  ) => { request: RequestCommand; tools: ToolsCommand }[Effect],
): Action {
  return sendTo(effect, ({ context, event }) =>
    commandOf(context as Context, event as MachineEvent),
  ) as Action;
}

export const actions = {
  recordEvent: commit<undefined>((context, event) => stepFor(context, event as Foreseen)),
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
  sendRequest: tell("request", orderOf),
  acceptRequest: act(acceptRequest),
  stopRequest: tell("request", () => ({
    type: "stop",
    failure: failure("aborted", "The turn was stopped."),
  })),
  withholdRequest: tell("request", () => ({
    type: "stop",
    failure: failure("aborted", "The budget was lowered."),
    ifUnsent: true,
  })),
  cutResponse: tell("request", (context, event) => ({
    type: "stop",
    failure: advisorFailure(context, (event as EventOf<"consult.answered">).advice.errorCode),
  })),
  recordUnadvisedResponse: act<"response.completed">((step, { folded }) =>
    recordUnadvisedResponse(step, folded),
  ),
  recordUnthreadedResponse: act<"response.completed">((step, { folded }) =>
    recordUnthreadedResponse(step, folded),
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
  runTools: tell("tools", (context) => ({ type: "run", calls: runningCalls(context) })),
  spareTools: act((step) => step.set({ unrun: step.context.running })),
  abortTools: tell("tools", () => ({ type: "abort" })),

  recordSave: act<"saved">((step, { length }) =>
    step.set({ journal: { ...(step.context.journal as Journal), saved: length } }),
  ),
  recordSaveError: act<"save.failed">((step, { error }) =>
    step.set({ journal: { ...(step.context.journal as Journal), error } }),
  ),
};
