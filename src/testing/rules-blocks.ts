/** Rules that one block keeps or breaks on its own. */
import { refuse } from "./api-failure.ts";
import type { Endpoint } from "./endpoint.ts";
import {
  checkCacheControl,
  checkFields,
  checkPattern,
  checkRecord,
  refuseTag,
  shape,
} from "./rules-fields.ts";
import { isIntactAdvice } from "./seals.ts";
import { ADVISOR_BETA, type Block, isAdvisorCall, isServerResult, type WireMessage } from "./wire.ts";

const CALL = "id:string name:string input cache_control?";
const RESULT = "tool_use_id:string content cache_control?";

const FIELDS = {
  advisor_tool_result: RESULT,
  bash_code_execution_tool_result: RESULT,
  code_execution_tool_result: RESULT,
  compaction: "content?:string encrypted_content? signature? tool_changes? cache_control?",
  container_upload: "file_id:string cache_control?",
  document: "source:dictionary citations? context? title? cache_control?",
  fallback: "from to trigger?",
  image: "source:dictionary transformations? cache_control?",
  mcp_tool_listing: "mcp_server_name tools",
  mcp_tool_result: "tool_use_id:string content? is_error? cache_control?",
  mcp_tool_use: `${CALL} server_name:string`,
  redacted_thinking: "data:string",
  search_result: "content source title citations? cache_control?",
  server_tool_use: `${CALL} caller?`,
  text: "text:string citations?:list cache_control?",
  text_editor_code_execution_tool_result: RESULT,
  thinking: "thinking:string signature:string",
  tool_addition: "tool:dictionary cache_control?",
  tool_removal: "tool:dictionary cache_control?",
  tool_result:
    "tool_use_id:string content?:string|list is_error?:boolean status? toolset_name? cache_control?",
  tool_search_tool_result: RESULT,
  tool_use: `${CALL} caller? toolset_name?`,
  web_fetch_tool_result: `${RESULT} caller?`,
  web_search_tool_result: `${RESULT} caller?`,
};
const SHAPES = new Map(Object.entries(FIELDS).map(([type, fields]) => [type, shape(`type ${fields}`)]));

const ADVICE = new Map([
  ["advisor_result", shape("type text:string stop_reason?:string")],
  ["advisor_redacted_result", shape("type encrypted_content:string stop_reason?:string")],
  ["advisor_tool_result_error", shape("type error_code:string")],
]);

/** Types that exist only under one of these betas. */
const BETAS = new Map([
  ["advisor_tool_result", [ADVISOR_BETA]],
  ["compaction", ["compact-2026-01-12", "compact-2026-09-04"]],
  ["fallback", ["server-side-fallback-2026-07-01"]],
]);

const ROLES = new Map([
  ["thinking", "assistant"],
  ["redacted_thinking", "assistant"],
  ["tool_use", "assistant"],
  ["server_tool_use", "assistant"],
  ["tool_result", "user"],
  ["tool_addition", "system"],
  ["tool_removal", "system"],
]);

export function checkBlock(
  value: unknown,
  role: WireMessage["role"],
  path: string,
  endpoint: Endpoint,
): asserts value is Block {
  checkRecord(value, path);
  if (typeof value.type !== "string") refuse("R18", `${path}.type: Field required`);
  const block = value as Block;
  const { type } = block;
  const extra = endpoint.emittedFields?.(type);
  const fields = SHAPES.get(type);
  const advisor = type === "advisor_tool_result";
  if (!isOffered(type, endpoint) && (advisor || !extra)) {
    const offered = [...SHAPES.keys()].filter((known) => isOffered(known, endpoint));
    refuseTag(advisor ? advisorRule(endpoint) : "R18", path, type, offered);
  }
  if (!fields) return;

  const at = `${path}.${type}`;
  checkFields(block, fields, at, { extra });
  checkCacheControl(block.cache_control, `${at}.cache_control`);
  const home = isServerResult(block) ? "assistant" : ROLES.get(type);
  if (home && home !== role) refuse("R18", `${path}: \`${type}\` blocks can only be in \`${home}\` messages`);

  if (type === "tool_use" || type === "server_tool_use") checkCall(block, at, endpoint);
  if (type === "tool_result") checkToolResult(block, at, endpoint);
  if (advisor && !endpoint.emitted?.(block)) checkAdvice(block.content, `${at}.content`);
}

/** Whether the block is redacted advice that the endpoint cannot open (R34). */
export function isDamagedAdvice(block: Block, endpoint: Endpoint): boolean {
  if (block.type !== "advisor_tool_result" || endpoint.emitted?.(block)) return false;
  const { type, encrypted_content } = block.content as Block;
  if (type !== "advisor_redacted_result") return false;
  return endpoint.signatures === false ? encrypted_content === "" : !isIntactAdvice(encrypted_content);
}

/** The rule under which anything of the advisor's is refused for being unknown. */
export function advisorRule({ knowsAdvisor }: Endpoint): string {
  return knowsAdvisor === false ? "advisor-unknown" : "R1";
}

function isOffered(type: string, endpoint: Endpoint): boolean {
  if (type === "advisor_tool_result" && endpoint.knowsAdvisor === false) return false;
  return SHAPES.has(type) && (BETAS.get(type)?.some(endpoint.hasBeta) ?? true);
}

function checkCall(block: Block, path: string, endpoint: Endpoint): void {
  const pattern = block.type === "tool_use" ? /^[a-zA-Z0-9_-]+$/ : /^srvtoolu_[a-zA-Z0-9_]+$/;
  checkPattern("R15", block.id, pattern, `${path}.id`);
  if (typeof block.input !== "object" || Array.isArray(block.input)) {
    refuse("R15", `${path}.input: Input should be a valid dictionary`);
  }
  if (isAdvisorCall(block) && endpoint.knowsAdvisor === false) {
    refuse("advisor-unknown", `${path}.name: Input should be 'web_search' or 'web_fetch', not 'advisor'`);
  }
}

function checkToolResult({ content, is_error }: Block, path: string, endpoint: Endpoint): void {
  const parts: unknown[] = Array.isArray(content) ? content : [];
  if (is_error && parts.length === 0 && (!content || Array.isArray(content))) {
    refuse("R16", `${path}: content cannot be empty if \`is_error\` is true`);
  }
  for (const [index, part] of parts.entries()) {
    const at = `${path}.content.${index}`;
    checkRecord(part, at);
    if (is_error && part.type !== "text") {
      refuse("R16", `${path}: all content must be type \`text\` if \`is_error\` is true`);
    }
    if (part.type !== "tool_reference" && part.type !== "browser_state")
      checkBlock(part, "user", at, endpoint);
    if (part.text === "") refuse("R13", "messages: text content blocks must be non-empty");
  }
}

function checkAdvice(content: unknown, path: string): void {
  checkRecord(content, path);
  const fields = ADVICE.get(String(content.type)) ?? refuseTag("R18", path, content.type, [...ADVICE.keys()]);
  checkFields(content, fields, path);
}
