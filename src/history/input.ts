/** The way in for user text and tool output: copied, well-formed (R17) and free of empty text (R13, R16). */
import {
  type Block,
  blocksOf,
  isBlankText,
  isThinking,
  type Message,
  pairId,
  type ToolCall,
  type ToolResult,
} from "../protocol/blocks.ts";
import { ConversationError } from "../protocol/errors.ts";
import { copyJson, measure } from "../protocol/json.ts";
import { contentProblem } from "./shape.ts";

export type Input = string | readonly Block[];

/** Follows an assistant message that the API would otherwise take for a prefill (R19). */
export const CONTINUE_MESSAGE: Message = Object.freeze({
  role: "user",
  content: "Continue from where you stopped.",
});

export function toUserMessage(input: Input): Message {
  const { problem } = measure(input);
  const found = problem ? ` ${problem}` : contentProblem(input);
  if (found) throw new ConversationError("invalid_input", `input${found}.`);
  const blocks = blocksOf({ role: "user", content: input as Block[] }).filter((block) => !isBlankText(block));
  if (blocks.length === 0) {
    throw new ConversationError(
      "invalid_input",
      "The message is empty. Send some text, or call resume() to go on without any.",
    );
  }
  const misplaced = blocks.find((block) => pairId(block) !== undefined || isThinking(block));
  if (misplaced) {
    throw new ConversationError(
      "invalid_input",
      `A message cannot hold a ${misplaced.type} block. Answer calls with submitToolResults(), and give earlier history as the messages option.`,
    );
  }
  return { role: "user", content: copyJson(typeof input === "string" ? input : blocks) };
}

const RESULT_BLOCKS = new Set([
  "text",
  "image",
  "document",
  "search_result",
  "tool_reference",
  "browser_state",
]);

/** The result of a call, from whatever its tool returned. Anything but text or blocks is sent as JSON. */
export function toToolResult(
  call: Pick<ToolCall, "id" | "toolset_name">,
  output: unknown,
  isError = false,
): ToolResult {
  const { problem } = measure(output);
  if (problem) return toToolResult(call, `Error: the tool's output ${problem}.`, true);
  const result: ToolResult = { type: "tool_result", tool_use_id: call.id };
  if (call.toolset_name) result.toolset_name = call.toolset_name;
  const isContent =
    !contentProblem(output) &&
    (typeof output === "string" || (output as Block[]).some(({ type }) => RESULT_BLOCKS.has(type)));
  const content = isContent ? (output as ToolResult["content"]) : JSON.stringify(output);
  if (content !== undefined) result.content = copyJson(content);
  if (isError) result.is_error = true;
  return withErrorText(withoutBlankParts(result));
}

/** R13. Returns the same object if it is in order. */
export function withoutBlankParts(result: ToolResult, isBlank = isBlankText): ToolResult {
  const { content } = result;
  if (!Array.isArray(content) || !content.some(isBlank)) return result;
  return { ...result, content: content.filter((part) => !isBlank(part)) };
}

/** R16: an error result has content, all of it text. Returns the same object if it is in order. */
export function withErrorText(result: ToolResult): ToolResult {
  const { content } = result;
  if (!result.is_error) return result;
  if (!content?.length) return { ...result, content: "The tool failed and gave no reason." };
  if (typeof content === "string" || content.every(({ type }) => type === "text")) return result;
  // Without the flag, the image or document can stay.
  const { is_error: _, ...rest } = result;
  return { ...rest, content: [{ type: "text", text: "The tool failed, with this output:" }, ...content] };
}

export function interruptedResult(call: ToolCall): ToolResult {
  return toToolResult(
    call,
    "The call was interrupted before it returned. It may or may not have taken effect.",
    true,
  );
}
