/** Rules on everything in a request but its tools and messages. */
import { refuse } from "./api-failure.ts";
import type { Behaviour, Endpoint } from "./endpoint.ts";
import { checkBlock } from "./rules-blocks.ts";
import { checkCacheControl, checkFields, checkRecord, shape } from "./rules-fields.ts";
import { BINDING_BETA, toBlocks, type WireRequest } from "./wire.ts";

const BODY = shape(`model:string max_tokens:integer messages:list system?:string|list tools?:list
  tool_choice?:dictionary thinking?:dictionary stream?:boolean thread?:dictionary
  context_management?:dictionary cache_control? billing_policy? compaction? container? diagnostics?
  fallback_credit_token? fallbacks? inference_geo? mcp_servers? metadata? output_config? output_format?
  resumption? server_timeout_minutes? service_tier? speed? stop_sequences? temperature? top_p? top_k?`);
const THINKING = shape("type:string budget_tokens?:integer display? block_binding?:dictionary");
const CONTEXT_MANAGEMENT = shape("edits?:list");
const MAX_DEPTH = 256;

export function isCurrentVersion({ version = "2026-10-21" }: Endpoint): boolean {
  return /^\d/.test(version) && version >= "2026-10-21";
}

/** What must hold before a body can be read as a request at all. */
export function checkBody(body: unknown): asserts body is WireRequest {
  if (!isWellFormed(body, 0)) {
    const at = JSON.stringify(body).search(/\\ud[89a-f]/) + 6;
    const where = `line 1 column ${at + 1} (char ${at})`;
    refuse("R17", `The request body is not valid JSON: no low surrogate in string: ${where}`);
  }
  checkFields(body, BODY, "");
}

function isWellFormed(value: unknown, depth: number): boolean {
  if (typeof value === "string") return value.isWellFormed();
  if (typeof value !== "object" || value === null) return true;
  if (depth > MAX_DEPTH) refuse("R18", "The request body is not valid JSON: recursion limit exceeded");
  if (Array.isArray(value)) return value.every((item) => isWellFormed(item, depth + 1));
  return Object.keys(value).every(
    (key) => key.isWellFormed() && isWellFormed(Reflect.get(value, key), depth + 1),
  );
}

export function checkParameters(request: WireRequest, executor: Behaviour, endpoint: Endpoint): void {
  const { max_tokens, model, messages } = request;
  if (messages.length === 0) refuse("R36", "messages: at least one message is required");
  if (messages.length > 100_000) refuse("R36", "messages: at most 100000 messages are allowed");
  if (max_tokens < 0) refuse("R18", "max_tokens: Input should be greater than or equal to 0");
  if (max_tokens > executor.maxOutputTokens) {
    const limit = `${executor.maxOutputTokens}, which is the maximum allowed number of output tokens`;
    refuse("R18", `max_tokens: ${max_tokens} > ${limit} for ${model}`);
  }
  for (const field of isCurrentVersion(endpoint) ? ["temperature", "top_p", "top_k"] : []) {
    if (request[field] !== undefined) refuse("R35", `${field}: Extra inputs are not permitted`);
  }
  for (const [index, block] of toBlocks(request.system).entries()) {
    checkBlock(block, "system", `system.${index}`, endpoint);
    if (!block.text) refuse("R13", "system: text content blocks must be non-empty");
  }
  checkCacheControl(request.cache_control, "cache_control");
  checkThinkingSettings(request, executor, endpoint);
  checkToolChoice(request, executor);
  checkContextManagement(request, endpoint);
}

function checkThinkingSettings(request: WireRequest, executor: Behaviour, endpoint: Endpoint): void {
  if (!request.thinking) return;
  const { type, budget_tokens = 0, block_binding } = request.thinking;
  checkFields(request.thinking, THINKING, "thinking");
  if (!executor.thinkingTypes.includes(type)) {
    if (type === "adaptive") refuse("R27", "adaptive thinking is not supported on this model");
    refuse("R27", `"thinking.type.${type}" is not supported for this model.`);
  }
  if (type === "enabled" && budget_tokens < 1024) {
    refuse("R27", "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024");
  }
  if (type === "enabled" && budget_tokens >= request.max_tokens) {
    refuse("R27", "`max_tokens` must be greater than `thinking.budget_tokens`.");
  }
  const on = type === "adaptive" || type === "enabled";
  if (block_binding && !(on && endpoint.hasBeta(BINDING_BETA) && endpoint.acceptsBlockBinding !== false)) {
    refuse("R26", `thinking.${type}.block_binding: Extra inputs are not permitted`);
  }
}

function checkToolChoice({ tool_choice, thinking }: WireRequest, executor: Behaviour): void {
  if (tool_choice?.type !== "tool" && tool_choice?.type !== "any") return;
  if (!executor.forcesTools) {
    refuse("R20", 'tool_choice: type "tool" and "any" are not supported for this model.');
  }
  if (thinking?.type === "enabled") {
    refuse("R20", "Thinking may not be enabled when tool_choice forces tool use.");
  }
}

function checkContextManagement(
  { context_management, compaction }: WireRequest,
  { hasBeta }: Endpoint,
): void {
  if (compaction && !hasBeta("compact-2026-09-04"))
    refuse("R18", "compaction: Extra inputs are not permitted");
  if (!context_management) return;
  const { edits } = context_management;
  checkFields(context_management, CONTEXT_MANAGEMENT, "context_management");
  for (const [index, edit] of (edits ?? []).entries()) {
    const path = `context_management.edits.${index}`;
    checkRecord(edit, path);
    if (typeof edit.type !== "string") refuse("R18", `${path}.type: Field required`);
    if (!hasBeta(edit.type.startsWith("compact") ? "compact-2026-01-12" : "context-management-2025-06-27")) {
      refuse("R18", "context_management: Extra inputs are not permitted");
    }
    if (index > 0 && edit.type.startsWith("clear_thinking")) {
      refuse("R18", `${path}: \`${edit.type}\` must be the first edit`);
    }
  }
}
