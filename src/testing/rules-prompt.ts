/** Rules that can be judged only once all of a request has been read. */
import { refuse, type Violation } from "./api-failure.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Prompt } from "./prompt.ts";
import { ADVISOR_TOOL, findEdit, isServerResult, type WireRequest } from "./wire.ts";

/** Server tools whose calls bear the name of their definition. */
const NAMED_TOOLS = new Set(["advisor", "web_search", "web_fetch"]);

export function checkPrompt(prompt: Prompt, request: WireRequest, endpoint: Endpoint): void {
  raise(prompt.sequence.violation ?? prompt.sequence.unansweredViolation());
  checkThinkingText(prompt);
  checkToolsPresent(prompt, request, endpoint);
  checkEnding(prompt, endpoint);
  checkBreakpoints(prompt, request);
  const limit = contextLimitOf(prompt, endpoint);
  if (prompt.layout.tokens > limit && !request.compaction && !findEdit(request, "compact")) {
    refuse("R22", `prompt is too long: ${prompt.layout.tokens} tokens > ${limit} maximum`);
  }
}

export function contextLimitOf(prompt: Prompt, endpoint: Endpoint): number {
  return endpoint.contextLimit ?? prompt.executor.contextTokens;
}

function raise(violation: Violation | undefined): void {
  if (!violation) return;
  const { rule, message } = violation;
  refuse(rule, message, rule === "R31" ? "tool_reference_unresolved" : undefined);
}

function checkThinkingText({ modified, sequence }: Prompt): void {
  if (!modified) return;
  if (modified.message < sequence.lastAssistantMessage) {
    refuse("R34", `${modified.path}: Invalid \`signature\` in \`thinking\` block`);
  }
  refuse(
    "R23",
    `${modified.path}: \`thinking\` or \`redacted_thinking\` blocks in the latest assistant message cannot be ` +
      "modified. These blocks must remain as they were in the original response.",
  );
}

function checkToolsPresent(
  { sequence, tools, consulted }: Prompt,
  request: WireRequest,
  endpoint: Endpoint,
): void {
  for (const { type, id, name = "" } of sequence.pending.values()) {
    if (type !== "server_tool_use" || !NAMED_TOOLS.has(name) || tools.get(name)?.type?.startsWith(name))
      continue;
    refuse("R7", `\`${name}\` tool use with id \`${id}\` is pending, but no \`${name}\` tool was provided`);
  }
  const declared = tools.get("advisor")?.type === ADVISOR_TOOL;
  if (endpoint.acceptsBlocksWithoutTool === false && consulted.length > 0 && !declared) {
    refuse(
      "advisor-blocks-without-tool",
      "messages: `advisor_tool_result` blocks require the advisor tool in `tools`",
    );
  }
  const choice = request.tool_choice;
  if (choice?.type === "tool" && !tools.has(choice.name ?? "")) {
    refuse("R20", `tool_choice: Tool '${choice.name}' not found in provided tools`);
  }
}

function checkEnding({ sequence, executor, ending }: Prompt, endpoint: Endpoint): void {
  const { role, last, pending } = sequence;
  if (!last) refuse("R36", "messages: at least one message is required");
  // A paused response goes back unchanged, however it ends.
  if (role === "assistant" && endpoint.paused?.(ending)) return;
  raise(sequence.closingViolation());
  if (role !== "assistant") return;
  if (last.type === "text" && last.text !== last.text?.trimEnd()) {
    refuse("R21", "messages: final assistant content cannot end with trailing whitespace");
  }
  if (pending.size > 0 || last.type === "compaction") return;
  // Prefill went in the generation that brought adaptive thinking.
  const allowsPrefill = !executor.thinkingTypes.includes("adaptive");
  if (isServerResult(last) ? endpoint.acceptsTrailingResult !== false : allowsPrefill) return;
  refuse(
    "R19",
    "This model does not support assistant message prefill. The conversation must end with a user message.",
  );
}

function checkBreakpoints({ layout }: Prompt, { cache_control }: WireRequest): void {
  const breakpoints = [...layout.breakpoints];
  if (cache_control) {
    const automatic = layout.automaticBreakpoint(cache_control);
    const explicit = breakpoints.find(({ index }) => index === automatic.index);
    if (explicit && explicit.ttl !== automatic.ttl) {
      refuse("R33", "cache_control: the top-level ttl must equal that of the marker on the last block.");
    }
    if (!explicit) breakpoints.push(automatic);
  }
  if (breakpoints.length > 4) {
    refuse("R32", `A maximum of 4 blocks with cache_control may be provided. Found ${breakpoints.length}.`);
  }
  if (breakpoints.some(({ ttl }, index) => ttl === "1h" && breakpoints[index - 1]?.ttl === "5m")) {
    refuse("R33", "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.");
  }
}
