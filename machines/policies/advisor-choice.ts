/** Which advisor is on offer, and how often it may still be called. */
import type { History } from "../../src/history/history.ts";
import { factsOf } from "../../src/history/view.ts";
import type { Context } from "../context.ts";
import type { AdvisorSettings } from "../settings.ts";

export function usableModels({ settings, history }: Context): string[] {
  const models = settings.advisor?.models ?? [];
  const { unusable } = history.advisor;
  return unusable.length === 0 ? models : models.filter((model) => !unusable.includes(model));
}

/** Undefined if there is no advisor, or none is left. */
export function currentAdvisor(context: Context): string | undefined {
  const usable = usableModels(context);
  const { model } = context.history.advisor;
  return model !== null && usable.includes(model) ? model : usable[0];
}

export function isClientSide({ settings, history }: Context): boolean {
  const mode = settings.advisor?.mode;
  return mode === "client" || (mode === "auto" && history.quirks.includes("refuses_server_advisor"));
}

export type Standing = "off" | "capReached" | "fallback" | "available";

export function standingOf(context: Context): Standing {
  const { advisor } = context.settings;
  const model = currentAdvisor(context);
  if (!advisor || !model) return "off";
  if (context.history.calls >= (advisor.maxCalls ?? Infinity)) return "capReached";
  return model === advisor.models[0] ? "available" : "fallback";
}

/** How many more consults may succeed in this turn. */
export function callsLeft(context: Context): number {
  if (!currentAdvisor(context)) return 0;
  const { settings, staged, history } = context;
  const left = leftUnder(settings.advisor, history);
  if (!staged) return left;
  // An update that is still waiting lowers the cap at once, for all but the calls that are pending.
  return Math.min(left, Math.max(leftUnder(staged.settings.advisor, history), history.consulting.length));
}

function leftUnder(advisor: AdvisorSettings | null, { calls, turn }: History): number {
  if (!advisor) return 0;
  return Math.max(
    0,
    Math.min((advisor.maxCalls ?? Infinity) - calls, (advisor.maxCallsPerTurn ?? Infinity) - turn.calls),
  );
}

/**
 * The `max_uses` to ask for; zero withdraws the tool. The server counts from the last user text, so
 * this is what is left plus what it has counted. Each consult moves one from the first term to the
 * second: the sum, and with it `tools`, changes only where the server's count restarts.
 */
export function maxUses(context: Context): number {
  if (!currentAdvisor(context)) return 0;
  const { turn, view } = context.history;
  return callsLeft(context) + (isClientSide(context) ? turn.calls : factsOf(view).uses);
}

/** Whether the API waits for this turn to go on with the same tools, and with no user text (R7, R8). */
export function isMidCall({ history }: Context): boolean {
  return history.paused || factsOf(history.view).pending.length > 0;
}
