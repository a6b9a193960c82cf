/** The library's errors and outcomes, in the command's terms. */
import { ConversationError, type TurnResult } from "../../index.ts";
import { Mistake } from "../exit.ts";

const TERMS: [RegExp, string][] = [
  [/^advisor\.model: /, ""],
  [/^advisor\.model\b/, "The advisor"],
  [/\bbudgetUsd\b/, "The budget"],
  [/Give it in the prices option, or remove the budget/, "Choose a known model, or turn the budget off"],
  [/Call resume\(\) to try again/, "In the chat, /resume tries again"],
  [/Turn on compaction with update.*/, "Start a new chat."],
  [/Open it again to go on/, "Leave, and go on with chat --resume"],
];

/** Throws the error again if it is neither the user's mistake nor a failed turn. */
export function explainError(error: unknown): string {
  if (error instanceof Mistake) return error.message;
  if (!(error instanceof ConversationError)) throw error;
  const message = TERMS.reduce((text, [term, ours]) => text.replace(term, ours), error.message);
  return error.code === "authentication"
    ? `The API refused the key (${message}). Check ANTHROPIC_API_KEY.`
    : message;
}

export function explainStop({ status, limit, stopReason }: TurnResult): string | undefined {
  switch (status) {
    case "completed":
      return undefined;
    case "aborted":
      return "Stopped. The chat is kept, with any advice: /resume goes on with this turn.";
    case "truncated":
      return `The reply was cut off (${stopReason}).`;
    case "refused":
      return "The model declined. Its reply is not part of the chat.";
    case "awaiting_tools":
      return "The model is waiting for a tool, and chat has none.";
    case "limit_reached":
      return limit === "budgetUsd"
        ? "The budget is spent. Raise it with /budget or --budget, then /resume."
        : `The turn reached its limit (${limit}). /resume goes on with it.`;
  }
}
