/** What the terminal and the report both say about a conversation's events. */
import { type Advice, type Consult, severityOf } from "../protocol/consult.ts";
import { counted, duration } from "./amounts.ts";

/** A consult that was interrupted, or was one too many, is not the advisor's fault. */
export function isAdvisorError({ errorCode }: Advice): boolean {
  return severityOf(errorCode) !== "expected";
}

export function consultWords(consult: Advice & Partial<Consult>): string {
  const { model, durationMs, errorCode, truncated, variant } = consult;
  const time = durationMs === undefined ? "" : duration(durationMs);
  if (errorCode) return `${model ?? "The advisor"} gave no advice: ${errorCode}${time && `, after ${time}`}`;
  const remarks = [
    variant === "redacted" && "encrypted, so only the executor can read it",
    variant === "unknown" && "in a form that cannot be shown",
    truncated && "cut off at its token limit",
  ].filter(Boolean);
  return `${model ? `${model} advised` : "Advice"}${time && ` in ${time}`}${remarks.length > 0 ? ` (${remarks.join("; ")})` : ""}`;
}

export const CLIENT_MODE_WORDS = "The endpoint has no advisor tool, so consults are separate requests";

export function fallbackWords(to: string | null, reason: string): string {
  if (reason === "cooled_down") return `Back to ${to}, after the cool-down`;
  return to ? `The advisor is now ${to}, after ${reason}` : `No advisor is left, after ${reason}`;
}

export function capWords(calls: number): string {
  return `Cap reached at ${counted(calls, "consult")}. The executor goes on with the advice that it has`;
}

export function retryWords(retry: { reason: string; attempt: number; delayMs: number }): string {
  return `Attempt ${retry.attempt} follows within ${duration(retry.delayMs)}, after ${retry.reason}`;
}
