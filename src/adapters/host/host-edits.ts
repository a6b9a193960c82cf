/** An application may change a message after the fact, to redact its text or correct a call. Its version wins. */
import { type Block, isToolCall, type ToolCall, textOf } from "../../protocol/blocks.ts";

/** An assistant message as the framework now has it. */
export interface HostView {
  text: string;
  calls: ToolCall[];
}

export function withHostEdits(blocks: readonly Block[], { text, calls }: HostView): Block[] {
  const edited: Block[] = [];
  for (const block of blocks) {
    if (!isToolCall(block)) {
      edited.push(block);
      continue;
    }
    const call = callIn(calls, block.id);
    if (call) edited.push({ ...block, name: call.name, input: call.input });
  }
  for (const call of calls) if (!callIn(blocks, call.id)) edited.push(call);
  return withText(edited, text);
}

export function callIn(blocks: readonly Block[], id: string): ToolCall | undefined {
  for (const block of blocks) if (isToolCall(block) && block.id === id) return block;
  return undefined;
}

function withText(blocks: Block[], text: string): Block[] {
  const original = textOf(blocks);
  if (text === original) return blocks;
  // Text that only grew, as when a stream broke after the record was made, leaves the rest as it is.
  const hasGrown = text.startsWith(original);
  const rest = hasGrown ? blocks : blocks.filter(({ type }) => type !== "text");
  const added = hasGrown ? text.slice(original.length) : text;
  if (added.trim() === "") return rest;
  const firstCall = rest.findIndex(isToolCall);
  return rest.toSpliced(firstCall < 0 ? rest.length : firstCall, 0, { type: "text", text: added });
}
