/** When the advisor changes model. No transient error turns it off. */
import { severityOf } from "../../src/protocol/consult.ts";
import type { Context } from "../context.ts";
import type { Step } from "../step.ts";
import { currentAdvisor, isClientSide, isMidCall, standingOf, usableModels } from "./advisor-choice.ts";
import { advisorTool, prefixOf } from "./advisor-offer.ts";
import { isCacheWarm } from "./caching.ts";

const COOL_DOWN_MS = 5 * 60_000;

function lastingError({ history }: Context): string | undefined {
  return history.advisor.errors.find((code) => severityOf(code) === "lasting");
}

function nextModel(context: Context): string | undefined {
  const usable = usableModels(context);
  return usable[usable.indexOf(currentAdvisor(context) as string) + 1];
}

export function mustMoveOn(context: Context): boolean {
  const { errors } = context.history.advisor;
  if (errors.length === 0 || !currentAdvisor(context) || isMidCall(context)) return false;
  return lastingError(context) !== undefined || (errors.length >= 2 && nextModel(context) !== undefined);
}

export function moveOn(step: Step): void {
  const { context } = step;
  const { errors, unusable } = step.history.advisor;
  const from = currentAdvisor(context) as string;
  const lasting = lastingError(context);
  // An earlier model that was only busy is better than none.
  const to = nextModel(context) ?? usableModels(context).find((model) => model !== from) ?? null;
  const reason = lasting ?? (errors.at(-1) as string);
  step.record({ type: "advisor", model: to, reason, unusable: lasting ? [...unusable, from] : unusable });
  step.emit({ type: "fallback", from, to, reason });
}

/** Going back rewrites the executor's cache, so it waits for a turn's start at which that is free. */
export function hasCooledDown(context: Context): boolean {
  const { history, settings, now, counts } = context;
  const isTurnStart = counts.steps === 0 && history.turn.responses === 0 && !isMidCall(context);
  if (!isTurnStart || now - history.advisor.since < COOL_DOWN_MS) return false;
  if (standingOf(context) !== "fallback" || currentAdvisor(context) === usableModels(context)[0])
    return false;
  return (
    isClientSide(context) ||
    !isCacheWarm(context) ||
    prefixOf(settings, advisorTool(context)) !== history.setup?.prefix
  );
}

export function comeBack(step: Step): void {
  const from = currentAdvisor(step.context) as string;
  const to = usableModels(step.context)[0] as string;
  step.record({ type: "advisor", model: to, reason: "cooled_down", unusable: step.history.advisor.unusable });
  step.emit({ type: "fallback", from, to, reason: "cooled_down" });
}

export function isCapNews(context: Context): boolean {
  return context.history.cappedAt !== context.history.calls && standingOf(context) === "capReached";
}

export function reportCap(step: Step): void {
  const { calls } = step.history;
  step.record({ type: "cap", calls });
  step.emit({ type: "cap", calls });
}
