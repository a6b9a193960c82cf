/**
 * Puts a placeholder in place of each assistant message that has a record, and of each tool's text.
 * This runs over the whole history at every step, hence the plain loops.
 */
import { ADVISOR_NAME } from "../../protocol/blocks.ts";
import { callIn, type HostView } from "../host/host-edits.ts";
import { METADATA_KEY, readRecord, type TurnRecord } from "../host/record.ts";
import type { Stash } from "../host/stash.ts";
import type { Prompt } from "./model-types.ts";

type Reply = Extract<Prompt[number], { role: "assistant" }>;
type Results = Extract<Prompt[number], { role: "tool" }>;
type Part = Reply["content"][number];

export function stashPrompt(prompt: Prompt, stash: Stash): Prompt {
  const stashed: Prompt = [];
  for (const message of prompt) {
    if (message.role === "tool") stashed.push(stashResults(message, stash));
    else stashed.push(message.role === "assistant" ? stashReply(message, stash) : message);
  }
  return stashed;
}

function stashReply(message: Reply, stash: Stash): Reply {
  let record: TurnRecord | undefined;
  let providerOptions: Part["providerOptions"];
  for (const part of message.content) {
    record = readRecord(part.providerOptions?.[METADATA_KEY]) ?? record;
    const cacheControl = part.providerOptions?.anthropic?.cacheControl;
    if (cacheControl) providerOptions = { anthropic: { cacheControl } };
  }
  if (!record) return { ...message, content: message.content.filter(isReadable) };
  const text = stash.put(record, viewOf(message.content, record));
  return { ...message, content: [{ type: "text", text, providerOptions }] };
}

function stashResults(message: Results, stash: Stash): Results {
  const content: Results["content"] = [];
  for (const part of message.content) {
    if (part.type !== "tool-result" || part.output.type !== "text") content.push(part);
    else content.push({ ...part, output: { ...part.output, value: stash.putOutput(part.output.value) } });
  }
  return { ...message, content };
}

function viewOf(parts: readonly Part[], { blocks }: TurnRecord): HostView {
  const view: HostView = { text: "", calls: [] };
  for (const part of parts) {
    if (part.type === "text" && part.providerOptions?.anthropic?.type !== "compaction")
      view.text += part.text;
    if (part.type !== "tool-call" || part.providerExecuted) continue;
    // A part holds what the tool's schema made of the input, under the application's name for the tool.
    const { toolCallId: id, toolName: name, input } = part;
    view.calls.push(callIn(blocks, id) ?? { type: "tool_use", id, name, input });
  }
  return view;
}

/** The provider throws on other advice, such as a failed consult that has been through a UI message. The repair drops its call. */
function isReadable(part: Part): boolean {
  if (part.type !== "tool-result" || part.toolName !== ADVISOR_NAME) return true;
  const { type } = Object(part.output.type === "json" && part.output.value);
  return type === "advisor_result" || type === "advisor_redacted_result";
}
