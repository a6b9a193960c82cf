import type { Charge, Role, Spend } from "../../index.ts";
import { addCharges, NO_USAGE } from "../../protocol/usage.ts";

const SHADES = 3;

/** A model in one role. The same model may be both executor and advisor. */
export interface Payer {
  model: string;
  role: Role;
  /** The CSS class that gives its colour. */
  tone: string;
  spend: Spend;
  owns(charge: Charge): boolean;
}

/** Executors first, and each role in the order of first use. */
export function payersOf(charges: readonly Charge[]): Payer[] {
  return (["executor", "advisor"] as const).flatMap((role) => {
    const models = new Set(charges.filter((charge) => charge.role === role).map(({ model }) => model));
    return [...models].map((model, index) => {
      const owns = (charge: Charge): boolean => charge.role === role && charge.model === model;
      const spend = addCharges(NO_USAGE, charges.filter(owns)).byRole[role];
      return { model, role, tone: `${role}-${index % SHADES}`, spend, owns };
    });
  });
}
