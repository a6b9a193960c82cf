/** Books every response, whole or not, and holds the total against the budget. */

import type { RequestInfo } from "../../src/history/entries.ts";
import type { Failure } from "../../src/protocol/failures.ts";
import type { Folded } from "../../src/protocol/fold.ts";
import { contextTokensOf, findPrice, type Prices, tokenCost } from "../../src/protocol/pricing.ts";
import type { Usage } from "../../src/protocol/usage.ts";
import type { Context } from "../context.ts";
import type { Step } from "../step.ts";
import { chargesFor } from "./estimates.ts";

export interface Booking {
  folded: Folded | null;
  kept: number[] | undefined;
  paused?: boolean;
  failure?: Failure;
  /** False if the request cannot have cost anything. */
  reached?: boolean;
  /** Advisor calls that may have run without our seeing a result. */
  unanswered?: number;
}

export function book(
  step: Step,
  { folded, kept, paused, failure, reached = true, unanswered = 0 }: Booking,
): void {
  const { request, history } = step.context;
  const info = (request?.info ?? history.inFlight?.request) as RequestInfo;
  const message = folded?.message ?? null;
  const charges = reached ? chargesFor(step.context, info, folded, unanswered) : [];
  step.record({
    type: "response",
    role: info.role,
    ...folded,
    message,
    ...(failure && { failure: { kind: failure.kind, ...(failure.status && { status: failure.status }) } }),
    ...(kept && { kept }),
    ...(paused && { paused }),
    charges,
    ...(message?.usage && info.role === "executor" && { contextTokens: contextTokensOf(message.usage) }),
  });
  if (reached)
    step.emit({ type: "usage", charges, turn: step.history.turn.usage, total: step.history.usage });
}

export function isBudgetSpent({ settings: { budgetUsd, prices }, history: { usage } }: Context): boolean {
  return budgetUsd !== null && (usage.costUsd ?? costAtLaterPrices(usage, prices)) >= budgetUsd;
}

/** For a ledger with charges that had no price in their day. One that still has none leaves no budget. */
function costAtLaterPrices({ byModel }: Usage, prices: Prices): number {
  return Object.entries(byModel).reduce((sum, [model, spend]) => {
    const price = findPrice(model, prices);
    return sum + (spend.costUsd ?? (price ? tokenCost(spend, Infinity, price) : Infinity));
  }, 0);
}
