/**
 * XState tries a transition's guard before its actions. Here a report is recorded ahead, so that a guard
 * can ask what follows from it, and the action takes that step over.
 */
import type { Context } from "./context.ts";
import type { EventOf } from "./events.ts";
import { recordResponse } from "./policies/responses.ts";
import { recordToolReturn } from "./policies/tools.ts";
import { Step } from "./step.ts";

export type StepReport = EventOf<"response.completed" | "tool.returned">;

const recorded = new WeakMap<StepReport, { context: Context; step: Step }>();

export function stepFor(context: Context, report: StepReport): Step {
  const known = recorded.get(report);
  if (known?.context === context) return known.step;
  const step = new Step(context, report.at);
  if (report.type === "tool.returned") recordToolReturn(step, report.result);
  else recordResponse(step, report.folded);
  recorded.set(report, { context, step });
  return step;
}
