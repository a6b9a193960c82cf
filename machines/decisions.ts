/** The whole loop of a turn: the transitions of `deciding`, in order of priority. */
export const DECISIONS = [
  { guard: "canAdoptUpdate", actions: "adoptUpdate" },
  { guard: "needsReview", target: "reviewing" },
  { guard: "hasOutcome", target: "ending" },
  { guard: "hasConsultPastCap", actions: "refuseConsult" },
  { guard: "hasAffordableConsult", actions: "planConsult", target: "preparing" },
  { guard: "hasCallsToRefuse", actions: "refuseCalls" },
  { guard: "canRunToolsAtOnce", actions: "startTools", target: "runningTools.running" },
  { guard: "hasToolsToRun", actions: "startTools", target: "runningTools" },
  { guard: "needsCallersAnswer", actions: "handOver", target: "ending" },
  { guard: "isBudgetSpent", actions: { type: "reachLimit", params: "budgetUsd" }, target: "ending" },
  { guard: "areStepsSpent", actions: { type: "reachLimit", params: "maxSteps" }, target: "ending" },
  { guard: "areResumesSpent", actions: { type: "reachLimit", params: "maxResumes" }, target: "ending" },
  { guard: "canSendAtOnce", actions: "planRequest", target: "requesting" },
  { guard: undefined, actions: "planRequest", target: "preparing" },
] as const;
