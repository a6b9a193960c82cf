import { toToolResult } from "../history/input.ts";
import { describe } from "../history/shape.ts";
import type { ToolCall, ToolResult } from "../protocol/blocks.ts";
import { ConversationError } from "../protocol/errors.ts";
import { isRecord } from "../protocol/json.ts";

/** The SDK's `tool_result` block, whose `type` may be left out. */
export type ToolAnswer = Pick<ToolResult, "tool_use_id" | "content" | "is_error"> & { type?: "tool_result" };

/** All of the answers as results, or an error if any of them does not fit one of the `open` calls. */
export function toResults(answers: readonly ToolAnswer[], open: readonly ToolCall[]): ToolResult[] {
  const left = new Map(open.map((call) => [call.id, call]));
  const expected =
    open.length > 0 ? `The open calls are ${[...left.keys()].join(", ")}.` : "No call is open.";
  const refuse = (problem: string): ConversationError =>
    new ConversationError("invalid_input", `${problem} ${expected}`);
  if (!Array.isArray(answers) || answers.length === 0)
    throw refuse("submitToolResults needs an array of { tool_use_id, content }.");
  return answers.map((answer: ToolAnswer, index) => {
    const call = isRecord(answer) && left.get(answer.tool_use_id);
    if (!call)
      throw refuse(
        `results[${index}].tool_use_id is ${describe(answer?.tool_use_id)}, which awaits no answer.`,
      );
    const stray = Object.keys(answer).find(
      (key) => !/^(type|tool_use_id|content|is_error|toolset_name)$/.test(key),
    );
    if (stray)
      throw refuse(`results[${index}].${stray} is not taken: give tool_use_id, content and is_error.`);
    if (typeof (answer.is_error ?? false) !== "boolean")
      throw refuse(`results[${index}].is_error must be true or false.`);
    left.delete(call.id);
    return toToolResult(call, answer.content, answer.is_error);
  });
}
