/** The advisor as the executor sees it: a tool definition, and perhaps some words in the system prompt. */
import type { BetaToolUnion } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { ADVISOR_NAME, ADVISOR_TYPE } from "../../src/protocol/blocks.ts";
import type { Context } from "../context.ts";
import type { AdvisorSettings, Settings } from "../settings.ts";
import { CLIENT_ADVISOR_DESCRIPTION, TIMING_GUIDANCE } from "../wording.ts";
import { currentAdvisor, isClientSide, maxUses } from "./advisor-choice.ts";

export function advisorTool(context: Context): BetaToolUnion | undefined {
  const uses = maxUses(context);
  if (uses === 0) return undefined;
  if (isClientSide(context)) {
    return {
      name: ADVISOR_NAME,
      description: CLIENT_ADVISOR_DESCRIPTION,
      input_schema: { type: "object", properties: {} },
    };
  }
  const { maxTokens, caching } = context.settings.advisor as AdvisorSettings;
  return {
    type: ADVISOR_TYPE,
    name: ADVISOR_NAME,
    model: currentAdvisor(context) as string,
    max_tokens: maxTokens,
    ...(uses < Infinity && { max_uses: uses }),
    ...(caching && { caching: { type: "ephemeral", ttl: caching } }),
  };
}

/** Timing guidance goes first, and comes and goes with the tool, so it never changes the prefix by itself. */
export function systemPrompt({ system, advisor }: Settings, isOffered: boolean): Settings["system"] {
  if (!isOffered || !advisor?.guidance.timing) return system;
  if (Array.isArray(system)) return [{ type: "text", text: TIMING_GUIDANCE }, ...system];
  return system ? `${TIMING_GUIDANCE}\n\n${system}` : TIMING_GUIDANCE;
}

/** Changes whenever `system` or `tools` does, which is what thinking and the cache are bound to. */
export function prefixOf({ digests, advisor }: Settings, tool: BetaToolUnion | undefined): string {
  const { model, max_uses, max_tokens, caching } = { ...tool } as Extract<
    BetaToolUnion,
    { type: typeof ADVISOR_TYPE }
  >;
  const offer = tool ? [model, max_uses, max_tokens, caching?.ttl, advisor?.guidance.timing].join() : "";
  return `${digests.system} ${digests.tools} ${offer}`;
}
