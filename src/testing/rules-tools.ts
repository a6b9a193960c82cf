/** Rules on tool definitions. */
import { refuse } from "./api-failure.ts";
import { type Behaviour, behaviourOf, type Endpoint } from "./endpoint.ts";
import { advisorRule } from "./rules-blocks.ts";
import {
  checkCacheControl,
  checkFields,
  checkPattern,
  checkRecord,
  refuseTag,
  shape,
} from "./rules-fields.ts";
import { ADVISOR_BETA, ADVISOR_TOOL, type WireRequest, type WireTool } from "./wire.ts";

const ANY_TOOL = "name:string cache_control? allowed_callers? defer_loading? strict?";
const ADVISOR = shape(`${ANY_TOOL} type model:string max_uses? max_tokens? caching?`);
const CUSTOM = shape(
  `${ANY_TOOL} type? input_schema:dictionary description?:string eager_input_streaming? input_examples?`,
);
const OTHER_TYPES = ["bash_20250124", "custom", "text_editor_20250728", "web_search_20250305"];

export function checkTools(request: WireRequest, executor: Behaviour, endpoint: Endpoint): void {
  const names = new Set<string>();
  for (const [index, tool] of (request.tools ?? []).entries()) {
    const path = `tools.${index}`;
    checkRecord(tool as unknown, path);
    checkCacheControl(tool.cache_control, `${path}.cache_control`);
    if (String(tool.type).startsWith("advisor")) {
      checkAdvisor(tool, path, endpoint);
      checkPair(request.model, executor, String(tool.model), path, endpoint);
    } else if ((tool.type ?? "custom") === "custom") {
      checkFields(tool as unknown, CUSTOM, `${path}.custom`);
      checkPattern("R6", tool.name, /^[a-zA-Z0-9_-]{1,128}$/, `${path}.custom.name`);
    }
    if (tool.name === undefined) continue;
    if (names.has(tool.name)) refuse("R6", "tools: Tool names must be unique.");
    names.add(tool.name);
  }
  if (endpoint.knowsAdvisor === false && endpoint.betas?.includes(ADVISOR_BETA)) {
    refuse("advisor-unknown", `Unexpected value(s) \`${ADVISOR_BETA}\` for the \`anthropic-beta\` header.`);
  }
}

function checkAdvisor(tool: WireTool, path: string, endpoint: Endpoint): void {
  if (endpoint.knowsAdvisor === false || !endpoint.hasBeta(ADVISOR_BETA)) {
    refuseTag(advisorRule(endpoint), path, tool.type, OTHER_TYPES);
  }
  if (tool.type !== ADVISOR_TOOL) refuseTag("R2", path, tool.type, [ADVISOR_TOOL, ...OTHER_TYPES]);
  const at = `${path}.${ADVISOR_TOOL}`;
  const { name, model = "", max_uses, max_tokens, caching } = tool;
  checkFields(tool, ADVISOR, at, { rule: "R2" });
  if (name !== "advisor") refuse("R2", `${at}.name: Input should be 'advisor'`);
  checkCacheControl(caching, `${at}.caching`, "R2");
  checkRange("R3", max_uses, 1, Number.POSITIVE_INFINITY, `${at}.max_uses`);
  checkRange("R4", max_tokens, 1024, behaviourOf(model, endpoint).maxOutputTokens, `${at}.max_tokens`);
}

function checkRange(
  rule: string,
  value: number | null | undefined,
  min: number,
  max: number,
  path: string,
): void {
  if (value === undefined || value === null) return;
  if (!Number.isInteger(value)) refuse(rule, `${path}: Input should be a valid integer`);
  if (value < min) refuse(rule, `${path}: Input should be greater than or equal to ${min}`);
  if (value > max) refuse(rule, `${path}: Input should be less than or equal to ${max}`);
}

function checkPair(
  model: string,
  executor: Behaviour,
  advisor: string,
  path: string,
  endpoint: Endpoint,
): void {
  const { advice, tier = 0 } = behaviourOf(advisor, endpoint);
  if (advice !== "never" && tier <= (executor.tier ?? tier)) return;
  refuse(
    "R5",
    `${path}.model: '${advisor}' cannot be used as an advisor when the request model is '${model}'`,
  );
}
