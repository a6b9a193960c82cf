/** Puts a placeholder in place of each assistant message that has a record, and of each tool's text. */
import { ADVISOR_NAME, type ToolCall } from "../../protocol/blocks.ts";
import type { HostView } from "../host/host-edits.ts";
import { METADATA_KEY, readRecord, type TurnRecord } from "../host/record.ts";
import type { Stash } from "../host/stash.ts";
import type { Prompt } from "./model-types.ts";

type Part = Extract<Prompt[number], { role: "assistant" }>["content"][number];
type ToolPart = Extract<Prompt[number], { role: "tool" }>["content"][number];

export function stashPrompt(prompt: Prompt, stash: Stash): Prompt {
  return prompt.map((message) => {
    if (message.role === "tool")
      return { ...message, content: message.content.map((part) => stashOutput(part, stash)) };
    if (message.role !== "assistant") return message;
    const parts = message.content;
    const record = parts.map((part) => readRecord(part.providerOptions?.[METADATA_KEY])).findLast(Boolean);
    if (!record) return { ...message, content: parts.filter((part) => !isUnreadableAdvice(part)) };
    const cacheControl = parts.map((part) => part.providerOptions?.anthropic?.cacheControl).findLast(Boolean);
    const text = stash.put(record, viewOf(parts, record));
    const providerOptions = cacheControl ? { anthropic: { cacheControl } } : undefined;
    return { ...message, content: [{ type: "text", text, providerOptions }] };
  });
}

function stashOutput(part: ToolPart, stash: Stash): ToolPart {
  if (part.type !== "tool-result" || part.output.type !== "text") return part;
  return { ...part, output: { ...part.output, value: stash.putOutput(part.output.value) } };
}

function viewOf(parts: readonly Part[], { blocks }: TurnRecord): HostView {
  const view: HostView = { text: "", calls: [] };
  for (const part of parts) {
    if (part.type === "text" && part.providerOptions?.anthropic?.type !== "compaction")
      view.text += part.text;
    if (part.type !== "tool-call" || part.providerExecuted) continue;
    // A part holds what the tool's schema made of the input, under the application's name for the tool.
    const raw = blocks.find((block) => block.type === "tool_use" && block.id === part.toolCallId);
    view.calls.push(
      (raw as ToolCall) ?? { type: "tool_use", id: part.toolCallId, name: part.toolName, input: part.input },
    );
  }
  return view;
}

/** The provider throws on these, as on a failed consult that has been through a UI message. The repair drops the call. */
function isUnreadableAdvice(part: Part): boolean {
  if (part.type !== "tool-result" || part.toolName !== ADVISOR_NAME) return false;
  const { type } = Object(part.output.type === "json" && part.output.value);
  return type !== "advisor_result" && type !== "advisor_redacted_result";
}
