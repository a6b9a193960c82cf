/** All of the executor's request but its messages. */
import type { BetaToolUnion } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { acceptsDropBlock, BINDING_BETA, withDropBlock } from "../../src/history/thinking.ts";
import { ADVISOR_BETA, ADVISOR_NAME, ADVISOR_TYPE } from "../../src/protocol/blocks.ts";
import { findModel } from "../../src/protocol/models.ts";
import type { Context, PlannedRequest } from "../context.ts";
import type { Step } from "../step.ts";
import { isClientSide } from "./advisor-choice.ts";
import { systemPrompt } from "./advisor-offer.ts";
import { automaticTtl } from "./caching.ts";
import { forcesConsult } from "./guidance.ts";

const CONTEXT_BETA = "context-management-2025-06-27";

export function hasUnboundThinking({ history, settings }: Context): boolean {
  return (
    history.unboundThinking &&
    (history.quirks.includes("checks_thinking") || findModel(settings.model)?.checksThinking === true)
  );
}

export function canDropBlocks({ history, settings }: Context): boolean {
  return acceptsDropBlock(settings.params.thinking) && !history.quirks.includes("refuses_block_binding");
}

export function paramsOf(
  { context, settings, history, facts }: Step,
  tool: BetaToolUnion | undefined,
): PlannedRequest["params"] {
  const { betas: given, ...rest } = settings.params;
  const params: PlannedRequest["params"] = { model: settings.model, max_tokens: settings.maxTokens, ...rest };
  const betas = new Set(given);

  const system = systemPrompt(settings, tool !== undefined);
  if (system) params.system = system;
  const tools = tool ? [...settings.tools, tool] : settings.tools;
  if (tools.length > 0) params.tools = tools;
  if (forcesConsult(context)) params.tool_choice = { type: "tool", name: ADVISOR_NAME };
  else if (isChoiceVoid(params.tool_choice, tools)) delete params.tool_choice;

  // R1: the header stays for as long as the blocks do.
  if (tool?.type === ADVISOR_TYPE || facts.hasAdvisorBlocks) betas.add(ADVISOR_BETA);
  else if (isClientSide(context)) betas.delete(ADVISOR_BETA);
  if (hasUnboundThinking(context)) {
    params.thinking = withDropBlock(params.thinking);
    betas.add(BINDING_BETA);
  }
  if (clearsCachedThinking(context)) {
    const edits = params.context_management?.edits ?? [];
    params.context_management = { edits: [{ type: "clear_thinking_20251015", keep: "all" }, ...edits] };
    betas.add(CONTEXT_BETA);
  }

  const ttl = automaticTtl(context);
  if (ttl) params.cache_control = ttl === "1h" ? { type: "ephemeral", ttl } : { type: "ephemeral" };
  const id = history.container;
  if (id) params.container = params.container instanceof Object ? { ...params.container, id } : id;
  if (betas.size > 0) params.betas = [...betas];
  return params;
}

/** Clearing old thinking shifts the transcript that the advisor has cached. The caller's own choice stands. */
function clearsCachedThinking({ settings: { advisor, model, params } }: Context): boolean {
  return (
    Boolean(advisor?.caching && findModel(model)?.clearsThinking) &&
    params.thinking?.type === "enabled" &&
    !params.context_management?.edits?.some(({ type }) => type === "clear_thinking_20251015")
  );
}

/** Whether the caller's `tool_choice` has lost what it refers to, as when the advisor is withdrawn. */
function isChoiceVoid(
  choice: PlannedRequest["params"]["tool_choice"],
  tools: readonly BetaToolUnion[],
): boolean {
  const forcesAdvisor = choice?.type === "tool" && choice.name === ADVISOR_NAME;
  return tools.every((tool) => forcesAdvisor && (tool as { name?: string }).name !== ADVISOR_NAME);
}
