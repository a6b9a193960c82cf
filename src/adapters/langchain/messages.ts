/** Puts a placeholder in place of each AI message that has a record. */
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import type { ToolCall } from "../../protocol/blocks.ts";
import type { HostView } from "../host/host-edits.ts";
import type { Stash } from "../host/stash.ts";
import { recordIn } from "./metadata.ts";

export function stashMessage(message: BaseMessage, stash: Stash): BaseMessage {
  const record = message.type === "ai" && recordIn(message);
  if (!record) return message;
  const { content, tool_calls: toolCalls = [] } = message as AIMessage;
  const view: HostView = { text: "", calls: [] };
  let marker: unknown;
  for (const part of typeof content === "string" ? [{ type: "text", text: content }] : content) {
    if (part.type === "text") view.text += part.text ?? "";
    if ("cache_control" in part) marker = part.cache_control;
  }
  for (const { id, name, args } of toolCalls)
    view.calls.push({ type: "tool_use", id, name, input: args } as ToolCall);
  return new AIMessage({ content: [{ type: "text", text: stash.put(record, view), cache_control: marker }] });
}
