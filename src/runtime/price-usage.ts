import type { BetaMessage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { ConversationError } from "../protocol/errors.ts";
import { isRecord } from "../protocol/json.ts";
import { chargesOf, contextTokensOf, type Prices, type ReportedUsage } from "../protocol/pricing.ts";
import { addCharges, NO_USAGE, type Usage } from "../protocol/usage.ts";
import { checkKeys } from "./checks.ts";
import { resolvePrices } from "./settings.ts";

/** Prices one raw response, the advisor's iterations included. */
export function priceUsage(
  message: { model: BetaMessage["model"]; usage: ReportedUsage },
  options: { prices?: Prices } = {},
): Usage {
  if (typeof message?.model !== "string" || !isRecord(message.usage)) {
    throw new ConversationError("invalid_input", "priceUsage needs a response with its `model` and `usage`.");
  }
  checkKeys("", options, ["prices"]);
  const charges = chargesOf(message.usage, message.model, resolvePrices(options.prices));
  return addCharges(NO_USAGE, charges, contextTokensOf(message.usage));
}
