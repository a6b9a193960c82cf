/** The whole loop of a turn: the transitions of `deciding`, in order of priority. */
export const DECISIONS = [
  { guard: "canAdoptUpdate", actions: "adoptUpdate" },
  { guard: "needsReview", target: "reviewing" },
  { guard: "hasOutcome", target: "#ending" },
  { guard: "hasConsultPastCap", actions: "refuseConsult" },
  { guard: "hasAffordableConsult", actions: "planConsult", target: "preparing" },
  { guard: "hasCallsToRefuse", actions: "refuseCalls" },
  { guard: "canRunToolsAtOnce", actions: "startTools", target: "#running" },
  { guard: "hasToolsToRun", actions: "startTools", target: "runningTools" },
  { guard: "needsCallersAnswer", actions: "handOver", target: "#ending" },
  { guard: "isBudgetSpent", actions: { type: "reachLimit", params: "budgetUsd" }, target: "#ending" },
  { guard: "areStepsSpent", actions: { type: "reachLimit", params: "maxSteps" }, target: "#ending" },
  { guard: "areResumesSpent", actions: { type: "reachLimit", params: "maxResumes" }, target: "#ending" },
  { guard: "canSendAtOnce", actions: "planRequest", target: "#requesting" },
  { guard: undefined, actions: "planRequest", target: "preparing" },
] as const;

type Common = "hasOutcome" | "canRunToolsAtOnce" | "needsCallersAnswer" | "canSendAtOnce";

/** One transition that records its event and takes the decision that `deciding` would take next. */
export function shortcut(guard: Common): {
  guard: { type: "leadsTo"; params: Common };
  actions: ("recordEvent" | "startTools" | "handOver" | "planRequest")[];
  target: string;
} {
  const decision = DECISIONS.find((each) => each.guard === guard) as Extract<
    (typeof DECISIONS)[number],
    { guard: Common }
  >;
  return {
    guard: { type: "leadsTo", params: guard },
    actions: "actions" in decision ? ["recordEvent", decision.actions] : ["recordEvent"],
    target: decision.target,
  };
}
