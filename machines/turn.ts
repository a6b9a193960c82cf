/**
 * The turn. Everything passes through `deciding`, whose transitions are the whole loop. Nothing is sent,
 * run or reported until what leads to it is saved. Without a store, the states that wait for that are
 * skipped, and the transitions of an ordinary turn take a shortcut to where `deciding` would lead.
 */
import { and, raise } from "xstate";
import { DECISIONS, shortcut } from "./decisions.ts";
import { delayOf } from "./policies/retries.ts";
import { chart } from "./setup.ts";

/** How long an abort waits for a store that does not answer. */
const ABORT_GRACE_MS = 5000;

const atRest = chart.createStateConfig({
  on: {
    send: [shortcut("canSendAtOnce"), { actions: "recordEvent", target: "deciding" }],
    resume: [
      { guard: "isTurnOver", actions: "recallOutcome", target: "ending" },
      shortcut("canSendAtOnce"),
      { actions: "recordEvent", target: "deciding" },
    ],
    submit: [
      { guard: "isTurnOver", actions: "rejectCommand" },
      { actions: "takeResults", target: "deciding" },
    ],
    abort: {},
  },
});

const requesting = chart.createStateConfig({
  id: "requesting",
  entry: "sendRequest",
  initial: "streaming",
  states: {
    resuming: { tags: "resuming" },
    streaming: { tags: "streaming" },
    advisorPending: { tags: "advisorPending", on: { "consult.deferred": "streaming" } },
  },
  on: {
    "response.started": [
      { guard: "hasPendingConsult", actions: "acceptRequest", target: ".advisorPending" },
      { actions: "acceptRequest", target: ".streaming" },
    ],
    "consult.called": { actions: "startConsult", target: ".advisorPending" },
    "consult.answered": [
      { guard: "insistsOnAdvice", actions: ["finishConsult", "cutResponse"] },
      { guard: "hasOtherConsults", actions: "finishConsult" },
      { actions: "finishConsult", target: ".streaming" },
    ],
    "response.completed": [
      { guard: "isClientConsult", actions: "recordClientAdvice", target: "errorFallback" },
      { guard: "lacksAdvice", actions: "recordUnadvisedResponse", target: "errorFallback" },
      { guard: "wasThreadIgnored", actions: "recordUnthreadedResponse", target: "errorFallback" },
      shortcut("canRunToolsAtOnce"),
      shortcut("hasOutcome"),
      shortcut("needsCallersAnswer"),
      { actions: "recordEvent", target: "deciding" },
    ],
    "response.failed": [
      { guard: "isClientConsult", actions: "recordClientFailure", target: "errorFallback" },
      { actions: "recordBrokenResponse", target: "errorFallback" },
    ],
    // A listener may lower the budget between a request's planning and its sending.
    update: { guard: "spendsBudget", actions: ["stageUpdate", "withholdRequest"] },
    // The request answers with `response.failed`, so that what it had received is booked.
    abort: { actions: ["halt", "stopRequest"] },
    "effects.started": [
      { guard: "hasLostResponse", actions: "recoverLostResponse", target: "deciding" },
      { target: "deciding" },
    ],
  },
});

const errorFallback = chart.createStateConfig({
  tags: "errorFallback",
  initial: "diagnosing",
  states: {
    diagnosing: {
      always: [
        { guard: "isSettled", target: "#deciding" },
        { guard: "wouldRepeatOutput", actions: "giveUp", target: "#ending" },
        { guard: "canCure", actions: "cure", target: "#deciding" },
        { guard: and(["canRetry", "isBudgetSpent"]), target: "#deciding" },
        { guard: "canRetry", actions: "scheduleRetry", target: "waiting" },
        { actions: "giveUp", target: "#ending" },
      ],
    },
    waiting: {
      invoke: { src: "wait", input: ({ context }) => delayOf(context) },
      on: { waited: { actions: "noteTime", target: "#deciding" } },
    },
  },
});

const runningTools = chart.createStateConfig({
  tags: "runningTools",
  initial: "starting",
  states: {
    starting: {
      always: [
        { guard: "areToolsDone", target: "#deciding" },
        { guard: "isSaved", target: "running" },
      ],
      on: { abort: { actions: ["halt", "spareTools"], target: "#ending" } },
    },
    running: {
      id: "running",
      entry: ["announceTools", "runTools"],
      on: {
        "tool.returned": [
          shortcut("canSendAtOnce"),
          { guard: "isLastTool", actions: "recordEvent", target: "#deciding" },
        ],
        abort: { actions: ["halt", "abortTools"], target: "#ending" },
        "effects.started": "#deciding",
      },
    },
  },
});

export const turn = chart.createStateConfig({
  initial: "idle",
  on: {
    send: { actions: "rejectCommand" },
    resume: { actions: "rejectCommand" },
    submit: { actions: "rejectCommand" },
    abort: { actions: "halt", target: ".ending" },
  },
  states: {
    idle: {
      ...atRest,
      id: "idle",
      tags: "idle",
      always: [
        { guard: "hasLostResponse", actions: "recoverLostResponse" },
        { guard: "wasAwaitingTools", target: "awaitingTools" },
      ],
    },
    awaitingTools: { ...atRest, tags: "awaitingTools" },
    deciding: {
      id: "deciding",
      always: DECISIONS,
    },
    reviewing: { entry: raise({ type: "review" }), on: { review: "deciding" } },
    preparing: {
      tags: "streaming",
      always: [
        { guard: "isBudgetSpent", actions: { type: "reachLimit", params: "budgetUsd" }, target: "ending" },
        { guard: and(["isSaved", "isClientConsult"]), target: "requesting.advisorPending" },
        { guard: and(["isSaved", "isPaused"]), target: "requesting.resuming" },
        { guard: "isSaved", target: "requesting" },
      ],
    },
    requesting,
    runningTools,
    errorFallback,
    ending: {
      id: "ending",
      tags: "streaming",
      entry: "endTurn",
      always: { guard: "isDoneSaving", actions: "reportTurn", target: "idle" },
      on: { abort: { actions: "noteAbort" } },
      initial: "flushing",
      states: {
        flushing: { always: { guard: "isAbortHeldUp", target: "leaving" } },
        leaving: {
          invoke: { src: "wait", input: { minMs: ABORT_GRACE_MS, maxMs: ABORT_GRACE_MS } },
          on: { waited: { actions: ["abandonSave", "reportTurn"], target: "#idle" } },
        },
      },
    },
  },
});
