/** Asking the API to drop thinking that an edit has unbound, in place of refusing the request (R24). */
import type { BetaThinkingConfigParam } from "@anthropic-ai/sdk/resources/beta/messages/messages";

export const BINDING_BETA = "thinking-binding-controls-2026-08-01";

type Thinking = BetaThinkingConfigParam | undefined;

/** R26: the setting is refused where thinking is off. Checking models think unless told not to. */
export function acceptsDropBlock(thinking: Thinking): boolean {
  return thinking?.type !== "disabled" && thinking?.type !== "between_tools";
}

export function withDropBlock(thinking: Thinking): BetaThinkingConfigParam {
  return {
    type: "adaptive",
    ...thinking,
    block_binding: { prefix_mismatch_behavior: "drop_block" },
  } as BetaThinkingConfigParam;
}
