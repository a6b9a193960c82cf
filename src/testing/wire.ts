/** The wire format as the simulator reads it: looser than the SDK's types, since it judges bad input too. */

export interface CacheControl {
  type: "ephemeral";
  ttl?: "5m" | "1h";
}

/** A content block of any type, known or not. */
export interface Block {
  type: string;
  id?: string;
  name?: string;
  text?: string;
  tool_use_id?: string;
  cache_control?: CacheControl | null;
  [field: string]: unknown;
}

export interface WireMessage {
  role: "user" | "assistant" | "system";
  content: string | Block[];
  clear_at?: unknown;
}

export interface WireTool {
  type?: string | null;
  name?: string;
  model?: string;
  max_uses?: number | null;
  max_tokens?: number | null;
  caching?: CacheControl | null;
  cache_control?: CacheControl | null;
  defer_loading?: boolean;
}

export interface ContextEdit {
  type: string;
  trigger?: { value: number } | null;
  keep?: "all" | { type: string; value?: number };
  pause_after_compaction?: boolean;
}

export interface WireRequest {
  model: string;
  max_tokens: number;
  messages: WireMessage[];
  system?: string | Block[];
  tools?: WireTool[];
  tool_choice?: { type: string; name?: string };
  thinking?: {
    type: string;
    budget_tokens?: number;
    block_binding?: { prefix_mismatch_behavior?: string } | null;
  };
  cache_control?: CacheControl | null;
  context_management?: { edits?: ContextEdit[] } | null;
  thread?: { type: string; previous_message_id?: string } | null;
  stream?: boolean;
  [field: string]: unknown;
}

export const ADVISOR_TOOL = "advisor_20260301";
export const ADVISOR_BETA = "advisor-tool-2026-03-01";
export const BINDING_BETA = "thinking-binding-controls-2026-08-01";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function toBlocks(content: string | Block[] | undefined): Block[] {
  if (typeof content !== "string") return content ?? [];
  return content === "" ? [] : [{ type: "text", text: content }];
}

export function isThinking(block: Block): boolean {
  return block.type === "thinking" || block.type === "redacted_thinking";
}

export function isServerCall(block: Block): boolean {
  return block.type === "server_tool_use" || block.type === "mcp_tool_use";
}

export function isServerResult(block: Block): boolean {
  return block.type.endsWith("_tool_result");
}

export function isAdvisorCall(block: Block): boolean {
  return block.type === "server_tool_use" && block.name === "advisor";
}

/** Whether the block is the result of a consult that succeeded. */
export function isAdvice({ type, content }: Block): boolean {
  return type === "advisor_tool_result" && isRecord(content) && content.type !== "advisor_tool_result_error";
}

export function findEdit(request: WireRequest, prefix: string): ContextEdit | undefined {
  return request.context_management?.edits?.find((edit) => edit.type.startsWith(prefix));
}
