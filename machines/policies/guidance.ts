/** Getting the executor to consult. Each note is a message of its own that is never taken back. */
import { lastOf } from "../../src/history/log.ts";
import { findModel } from "../../src/protocol/models.ts";
import type { Context } from "../context.ts";
import type { AdvisorSettings } from "../settings.ts";
import type { Step } from "../step.ts";
import { ASK, brevityLine, NUDGE } from "../wording.ts";
import { callsLeft, isMidCall } from "./advisor-choice.ts";

function mayPrompt(context: Context): boolean {
  return callsLeft(context) > 0 && !isMidCall(context);
}

/** R20. A model that is not in the table is asked instead. */
function canForce({ settings: { model, params } }: Context): boolean {
  return findModel(model)?.forcesTools === true && params.thinking?.type !== "enabled";
}

export function forcesConsult(context: Context): boolean {
  return context.history.turn.wantsConsult && mayPrompt(context) && canForce(context);
}

export function addGuidance(step: Step): void {
  const { turn, view, calls } = step.history;
  if (!mayPrompt(step.context) || lastOf(view)?.message.role === "system") return;
  const { nudge, maxWords } = (step.settings.advisor as AdvisorSettings).guidance;
  if (maxWords && turn.responses === 0 && !turn.notes.includes("brevity")) {
    step.note("brevity", { role: "user", content: brevityLine(maxWords) });
  }
  if (turn.wantsConsult && !canForce(step.context)) {
    step.note("ask", { role: "user", content: ASK });
  } else if (
    nudge &&
    turn.responses === 1 &&
    calls + turn.consults.length === 0 &&
    !turn.notes.includes("nudge")
  ) {
    step.note("nudge", { role: "user", content: NUDGE });
  }
}
