/** Getting the executor to consult. Each note is a message of its own that is never taken back. */
import { lastOf } from "../../src/history/log.ts";
import { blocksOf, type Message } from "../../src/protocol/blocks.ts";
import { findModel } from "../../src/protocol/models.ts";
import type { Context } from "../context.ts";
import type { AdvisorSettings } from "../settings.ts";
import type { Step } from "../step.ts";
import { ASK, brevityLine, NUDGE } from "../wording.ts";
import { callsLeft, isMidCall } from "./advisor-choice.ts";

const ASKING: Message = { role: "user", content: ASK };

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
  const last = lastOf(view)?.message;
  if (!last) return;
  // A pause for compaction takes user text, and what came before it no longer counts.
  if (turn.wantsConsult && blocksOf(last).at(-1)?.type === "compaction" && callsLeft(step.context) > 0)
    step.note("ask", ASKING);
  if (!mayPrompt(step.context) || last.role === "system") return;
  const { nudge, maxWords } = (step.settings.advisor as AdvisorSettings).guidance;
  if (maxWords && turn.responses === 0 && !turn.notes.includes("brevity")) {
    step.note("brevity", { role: "user", content: brevityLine(maxWords) });
  }
  const isUnadvised = turn.responses > 0 && last.role === "user" && calls + turn.consults.length === 0;
  if (step.history.turn.wantsConsult && !canForce(step.context)) step.note("ask", ASKING);
  else if (nudge && isUnadvised && !turn.notes.includes("nudge"))
    step.note("nudge", { role: "user", content: NUDGE });
}
