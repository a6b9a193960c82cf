/**
 * XState tries a transition's guard before its actions. Here an event is recorded ahead, so that a guard
 * can ask what follows from it, and the action takes that step over.
 */
import type { Context } from "./context.ts";
import type { EventOf } from "./events.ts";
import { recordResponse } from "./policies/responses.ts";
import { recordToolReturn } from "./policies/tools.ts";
import { beginTurn, resumeTurn } from "./policies/turns.ts";
import { Step } from "./step.ts";

export type Foreseen = EventOf<"send" | "resume" | "response.completed" | "tool.returned">;

const recorded = new WeakMap<Foreseen, { context: Context; step: Step }>();

export function stepFor(context: Context, event: Foreseen): Step {
  const known = recorded.get(event);
  if (known?.context === context) return known.step;
  const step = new Step(context, event.at);
  if (event.type === "tool.returned") recordToolReturn(step, event.result);
  else if (event.type === "response.completed") recordResponse(step, event.folded);
  else if (event.type === "send") beginTurn(step, event);
  else resumeTurn(step, [], event.pauses);
  recorded.set(event, { context, step });
  return step;
}
