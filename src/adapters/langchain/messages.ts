/** Puts a placeholder in place of each AI message that has a record. */
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import type { ToolCall } from "../../protocol/blocks.ts";
import type { Stash } from "../host/stash.ts";
import { recordIn } from "./metadata.ts";

export function stashMessages(messages: readonly BaseMessage[], stash: Stash): BaseMessage[] {
  return messages.map((message) => {
    const record = message.type === "ai" && recordIn(message);
    if (!record) return message;
    const { content, tool_calls: toolCalls = [] } = message as AIMessage;
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
    const text = stash.put(record, {
      text: parts.map((part) => (part.type === "text" ? part.text : "")).join(""),
      calls: toolCalls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args }) as ToolCall),
    });
    const marked = parts.findLast((part) => "cache_control" in part) as
      | { cache_control?: unknown }
      | undefined;
    return new AIMessage({ content: [{ type: "text", text, cache_control: marked?.cache_control }] });
  });
}
