/** An application may change a message after the fact, to redact its text or correct a call. Its version wins. */
import { type Block, isToolCall, type ToolCall, textOf } from "../../protocol/blocks.ts";

/** An assistant message as the framework now has it. */
export interface HostView {
  text: string;
  calls: ToolCall[];
}

export function withHostEdits(blocks: readonly Block[], { text, calls }: HostView): Block[] {
  const kept = blocks.flatMap((block) => {
    if (!isToolCall(block)) return block;
    const call = calls.find(({ id }) => id === block.id);
    return call ? { ...block, name: call.name, input: call.input } : [];
  });
  const added = calls.filter(({ id }) => !blocks.some((block) => isToolCall(block) && block.id === id));
  return withText([...kept, ...added], text);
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
