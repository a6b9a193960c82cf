/**
 * Guards over the SDK's block types. Server calls and results are recognised by the ending of their
 * type, so that a server tool that does not exist yet is paired like the others.
 */
import type {
  BetaAdvisorToolResultBlockParam,
  BetaContentBlockParam,
  BetaMessageParam,
  BetaServerToolUseBlockParam,
  BetaToolResultBlockParam,
  BetaToolUseBlockParam,
} from "@anthropic-ai/sdk/resources/beta/messages/messages";

export type Message = BetaMessageParam;
export type Block = BetaContentBlockParam;
export type ToolCall = BetaToolUseBlockParam;
export type ToolResult = BetaToolResultBlockParam;
export type ServerCall = BetaServerToolUseBlockParam;
export type ServerResult = Exclude<Extract<Block, { tool_use_id: string }>, ToolResult>;
export type AdvisorResult = BetaAdvisorToolResultBlockParam;

export const ADVISOR_NAME = "advisor";
export const ADVISOR_TYPE = "advisor_20260301";
export const ADVISOR_BETA = "advisor-tool-2026-03-01";

export function blocksOf({ content = "" }: Message): readonly Block[] {
  if (typeof content !== "string") return content;
  return content === "" ? [] : [{ type: "text", text: content }];
}

export function isToolCall(block: Block): block is ToolCall {
  return block.type === "tool_use";
}

export function isServerCall(block: Block): block is ServerCall {
  return block.type.endsWith("_tool_use");
}

export function isServerResult(block: Block): block is ServerResult {
  return block.type.endsWith("_tool_result");
}

export function isAdvisorCall(block: Block): block is ServerCall & { name: "advisor" } {
  return block.type === "server_tool_use" && block.name === ADVISOR_NAME;
}

/** A result has no `name`, so a filter on the name alone would leave it behind. */
export function isAdvisorBlock(block: Block): boolean {
  return block.type === "advisor_tool_result" || isAdvisorCall(block);
}

/** A successful result, in any variant. These are what a cap counts. */
export function isAdvice(block: Block): boolean {
  return block.type === "advisor_tool_result" && block.content?.type !== "advisor_tool_result_error";
}

export function isThinking(block: Block): boolean {
  return block.type === "thinking" || block.type === "redacted_thinking";
}

export function isUnsignedThinking(block: Block): boolean {
  return (
    (block.type === "thinking" && !block.signature) || (block.type === "redacted_thinking" && !block.data)
  );
}

export function isEmptyText(block: { type: string; text?: unknown }): boolean {
  return block.type === "text" && block.text === "";
}

export function isBlankText(block: { type: string; text?: unknown }): boolean {
  return block.type === "text" && !/\S/.test(block.text as string);
}

/** The id that ties a call to its result, for either half of a client or server pair. */
export function pairId(block: Block): string | undefined {
  if (isToolCall(block) || isServerCall(block)) return block.id;
  return block.type === "tool_result" || isServerResult(block) ? block.tool_use_id : undefined;
}

/** The id of the server call from whose code this call was made, if any. */
export function callerId(block: Block): string | undefined {
  return (block as { caller?: { tool_id?: string } }).caller?.tool_id;
}

export function textOf(blocks: readonly Block[]): string {
  let text = "";
  for (const block of blocks) if (block.type === "text") text += block.text;
  return text;
}
