/** Rules on the form of messages, whatever their order. */
import { refuse } from "./api-failure.ts";
import type { Behaviour, Endpoint } from "./endpoint.ts";
import { checkBlock } from "./rules-blocks.ts";
import { checkFields, shape } from "./rules-fields.ts";
import { isCurrentVersion } from "./rules-parameters.ts";
import type { Block, WireMessage } from "./wire.ts";

const MESSAGE = shape("role:string content:string|list");
const SYSTEM_MESSAGE = shape("role content?:string|list clear_at? output_config?");

export function checkMessages(messages: WireMessage[], executor: Behaviour, endpoint: Endpoint): void {
  for (const [index, message] of messages.entries()) {
    const path = `messages.${index}`;
    checkFields(message, message?.role === "system" ? SYSTEM_MESSAGE : MESSAGE, path);
    const { role, content } = message;
    if (role === "system") {
      if (!executor.systemMessages) refuse("R28", `${path}: role 'system' is not supported on this model`);
    } else if (role !== "user" && role !== "assistant") {
      refuse("R18", `${path}.role: Input should be 'user', 'assistant' or 'system'`);
    }
    if (!Array.isArray(content)) continue;
    for (const [position, block] of content.entries()) {
      const at = `${path}.content.${position}`;
      checkBlock(block, role, at, endpoint);
      if (isCurrentVersion(endpoint)) checkPlacement(block, role, at);
      if (role === "system" && block.type !== "text") checkToolChange(block, message, at, endpoint);
    }
  }
}

function checkPlacement({ type, citations }: Block, role: string, path: string): void {
  if (role === "assistant" && type === "document") {
    refuse("R35", `${path}: \`document\` blocks are not permitted in \`assistant\` messages`);
  }
  if (role === "user" && type === "text" && Array.isArray(citations) && citations.length > 0) {
    refuse("R35", `${path}: text with \`citations\` is not permitted in \`user\` messages`);
  }
}

function checkToolChange(block: Block, message: WireMessage, path: string, { hasBeta }: Endpoint): void {
  if (block.type !== "tool_addition" && block.type !== "tool_removal") {
    refuse("R18", `${path}: \`${block.type}\` blocks are not permitted in \`system\` messages`);
  }
  const byReference = (block.tool as Block).type !== "tool_definition";
  const allowed =
    hasBeta("inline-tools-2026-09-15") ||
    (byReference && hasBeta("mid-conversation-tool-changes-2026-07-01"));
  if (!allowed) refuse("R30", `${path}: \`${block.type}\` requires the inline-tools-2026-09-15 beta`);
  if (message.clear_at) refuse("R30", `${path}: \`${block.type}\` cannot be combined with \`clear_at\``);
}
