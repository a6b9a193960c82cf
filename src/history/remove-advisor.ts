import type { MessageCreateParams } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import {
  ADVISOR_BETA,
  ADVISOR_NAME,
  ADVISOR_TYPE,
  type Block,
  blocksOf,
  isAdvisorBlock,
  isThinking,
} from "../protocol/blocks.ts";
import { ConversationError } from "../protocol/errors.ts";
import { isRecord } from "../protocol/json.ts";
import { findModel } from "../protocol/models.ts";
import { endsInPrefill, lastSpoken, withContinuation } from "./prefill.ts";
import { applyEdits, isToolChange, planRemoval, removeBlocks, unbindsThinking } from "./removal.ts";
import { assertHistory } from "./shape.ts";
import { acceptsDropBlock, BINDING_BETA, withDropBlock } from "./thinking.ts";

export type AdvisorRequest = Pick<
  MessageCreateParams,
  "model" | "messages" | "tools" | "tool_choice" | "thinking" | "betas"
>;

/**
 * A copy of a request without the advisor: its tool, its beta, its calls and its results. Other
 * server tools stay. On a model that checks thinking, the copy asks for `drop_block`, or has no
 * thinking where that would be refused. A turn that was paused on the advisor gets a short user
 * message, since it would otherwise be a prefill.
 */
export function removeAdvisor<Request extends AdvisorRequest>(request: Request): Request {
  assertRequest(request);
  const result: AdvisorRequest = { ...request };
  const tools = request.tools?.filter((tool) => tool.type !== ADVISOR_TYPE);
  const toolsChanged = tools?.length !== request.tools?.length;
  if (toolsChanged) {
    result.tools = tools;
    const choice = request.tool_choice;
    if (!tools?.length) delete result.tools;
    if (!tools?.length || (choice?.type === "tool" && choice.name === ADVISOR_NAME))
      delete result.tool_choice;
  }
  if (request.betas) result.betas = request.betas.filter((beta) => beta !== ADVISOR_BETA);
  // The SDK would send an empty header.
  if (result.betas?.length === 0) delete result.betas;

  const edits = planRemoval(request.messages, (block) => isAdvisorBlock(block) || changesAdvisorTool(block));
  result.messages = applyEdits(request.messages, edits).filter((message) => message !== null);
  if (lastSpoken(result.messages) !== lastSpoken(request.messages) && endsInPrefill(result.messages)) {
    result.messages = withContinuation(result.messages);
  }

  const isUnbound = toolsChanged
    ? result.messages.some((message) => blocksOf(message).some(isThinking))
    : edits.length > 0 && unbindsThinking(request.messages, edits);
  if (isUnbound && findModel(request.model)?.checksThinking) {
    if (acceptsDropBlock(request.thinking)) {
      result.thinking = withDropBlock(request.thinking);
      result.betas = [...new Set(result.betas).add(BINDING_BETA)];
    } else {
      result.messages = removeBlocks(result.messages, isThinking);
    }
  }
  return result as Request;
}

function assertRequest(request: AdvisorRequest): void {
  assertHistory(request?.messages);
  const tools = request.tools ?? [];
  const hasLists = Array.isArray(tools) && tools.every(isRecord) && Array.isArray(request.betas ?? []);
  if (typeof request.model === "string" && hasLists) return;
  throw new ConversationError(
    "invalid_input",
    "removeAdvisor needs a request with its `model`, and with arrays for `tools` and `betas` if it has them.",
  );
}

/** R31: a system message may not refer to a tool that is gone. */
function changesAdvisorTool(block: Block): boolean {
  if (!isToolChange(block)) return false;
  const { name, definition } = Object(block.tool) as { name?: string; definition?: { type?: string } };
  return name === ADVISOR_NAME || definition?.type === ADVISOR_TYPE;
}
