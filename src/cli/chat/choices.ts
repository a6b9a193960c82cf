/** What the user has chosen for a chat, and how it is typed. */
import { findModel, isKnownBadPair, MODEL_ALIASES, validAdvisors } from "../../protocol/models.ts";
import { Mistake } from "../exit.ts";

/** Stands for no advisor, or no budget. */
export const OFF = "off";

export interface Choices {
  model: string;
  /** A model id, or `OFF`. */
  advisor: string;
  maxCalls?: number;
  /** In US dollars. */
  budget?: number | typeof OFF;
}

export function toModel(typed: string): string {
  const name = typed.trim().toLowerCase();
  if (name === OFF) return OFF;
  return Object.hasOwn(MODEL_ALIASES, name) ? (MODEL_ALIASES[name] as string) : typed.trim();
}

export function toMaxCalls(typed: string): number {
  if (/^\d{1,9}$/.test(typed)) return Number(typed);
  throw new Mistake(`--max-calls takes a whole number, such as 3, not ${JSON.stringify(typed)}.`);
}

export function toBudget(typed: string): Choices["budget"] {
  if (typed === OFF) return OFF;
  if (/^\$?(\d{1,9}(\.\d*)?|\.\d+)$/.test(typed)) return Number(typed.replace("$", ""));
  throw new Mistake(`A budget is US dollars, such as 2.50, or off, not ${JSON.stringify(typed)}.`);
}

/** Opus, unless the executor is too strong for it. */
export function usualAdvisor(executor: string): string {
  const opus = toModel("opus");
  return isKnownBadPair(executor, opus) ? (validAdvisors(executor)[0] ?? OFF) : opus;
}

/** An id that is not in the table may be a new model, so it is only worth a warning. */
export function doubtAbout(model: string): string | undefined {
  if (model === OFF || findModel(model)) return undefined;
  const aliases = Object.keys(MODEL_ALIASES).join(", ");
  return `${model} is not a model that this release knows, so its cost will be unknown. Short names: ${aliases}.`;
}
