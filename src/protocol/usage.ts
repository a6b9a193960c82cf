/** The ledger's sums. */

export type Role = "executor" | "advisor";

export interface Spend {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWrite5mTokens: number;
  cacheWrite1hTokens: number;
  webSearches: number;
  /** Null if any part has no known price. */
  costUsd: number | null;
}

/** One model call, priced on the day that it was made. */
export interface Charge extends Spend {
  model: string;
  role: Role;
  /** Set where the API never reported the usage. */
  estimated?: true;
}

export interface Usage {
  /** Everything, estimates included. Null if any part has no known price. */
  costUsd: number | null;
  /** The part of the cost that is an estimate. */
  estimatedUsd: number;
  /** The size of the executor's latest prompt. */
  contextTokens: number;
  byModel: Readonly<Record<string, Spend>>;
  byRole: Readonly<Record<Role, Spend>>;
}

const NO_SPEND: Spend = Object.freeze({
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWrite5mTokens: 0,
  cacheWrite1hTokens: 0,
  webSearches: 0,
  costUsd: 0,
});

export const NO_USAGE: Usage = Object.freeze({
  costUsd: 0,
  estimatedUsd: 0,
  contextTokens: 0,
  byModel: Object.freeze({}),
  byRole: Object.freeze({ executor: NO_SPEND, advisor: NO_SPEND }),
});

export function addCharges(
  usage: Usage,
  charges: readonly Charge[],
  contextTokens = usage.contextTokens,
): Usage {
  let { costUsd, estimatedUsd, byModel, byRole } = usage;
  for (const charge of charges) {
    const { model, role } = charge;
    costUsd = addCost(costUsd, charge.costUsd);
    if (charge.estimated) estimatedUsd += charge.costUsd ?? 0;
    const spend = addSpend(Object.hasOwn(byModel, model) ? byModel[model] : undefined, charge);
    byModel = Object.fromEntries([...Object.entries(byModel), [model, spend]]);
    byRole = { executor: byRole.executor, advisor: byRole.advisor, [role]: addSpend(byRole[role], charge) };
  }
  return { costUsd, estimatedUsd, contextTokens, byModel, byRole };
}

function addSpend(sum: Spend = NO_SPEND, more: Spend): Spend {
  return {
    inputTokens: sum.inputTokens + more.inputTokens,
    outputTokens: sum.outputTokens + more.outputTokens,
    cacheReadTokens: sum.cacheReadTokens + more.cacheReadTokens,
    cacheWrite5mTokens: sum.cacheWrite5mTokens + more.cacheWrite5mTokens,
    cacheWrite1hTokens: sum.cacheWrite1hTokens + more.cacheWrite1hTokens,
    webSearches: sum.webSearches + more.webSearches,
    costUsd: addCost(sum.costUsd, more.costUsd),
  };
}

function addCost(sum: number | null, more: number | null): number | null {
  return sum === null || more === null ? null : sum + more;
}
