/**
 * Gets recorded blocks past a framework's own conversion, which would drop, strip or reorder them.
 * The framework converts a placeholder, and the blocks take its place in the request.
 */
import { type Block, blocksOf, isThinking, type Message } from "../../protocol/blocks.ts";
import { type HostView, withHostEdits } from "./host-edits.ts";
import type { TurnRecord } from "./record.ts";
import type { HostRequest } from "./request.ts";

export class Stash {
  readonly records: TurnRecord[] = [];
  readonly #blocks = new Map<string, Block[]>();
  readonly #outputs = new Map<unknown, string>();

  /** Takes the records in the order of their messages. Returns the text of the placeholder. */
  put(record: TurnRecord, view: HostView): string {
    const placeholder = `\0advisor-machine:${this.#blocks.size}`;
    this.#blocks.set(placeholder, withHostEdits(record.blocks, view));
    this.records.push(record);
    return placeholder;
  }

  /** For a tool's text, where the framework's request is JSON that we would only have to parse again. */
  putOutput(text: string): string {
    const placeholder = `\0advisor-machine:output:${this.#outputs.size}`;
    this.#outputs.set(placeholder, text);
    return placeholder;
  }

  restore(request: HostRequest): HostRequest {
    const messages: Message[] = [];
    for (const message of request.messages) {
      const content: Block[] = [];
      if (message.role === "assistant") {
        for (const block of blocksOf(message)) content.push(...this.#restoreBlocks(block));
        if (content.length > 0) messages.push({ ...message, content });
      } else if (message.role === "user" && Array.isArray(message.content)) {
        for (const block of blocksOf(message)) content.push(this.#restoreOutput(block));
        messages.push({ ...message, content });
      } else {
        messages.push(message);
      }
    }
    return { ...request, messages };
  }

  #restoreOutput(block: Block): Block {
    const content = block.type === "tool_result" ? this.#outputs.get(block.content) : undefined;
    return content === undefined ? block : ({ ...block, content } as Block);
  }

  /** A cache breakpoint on the placeholder goes to the last block that can have one. */
  #restoreBlocks(block: Block): Block[] {
    const blocks = block.type === "text" && this.#blocks.get(block.text);
    if (!blocks) return [block];
    const { cache_control } = block;
    const last = cache_control ? blocks.findLastIndex((found) => !isThinking(found)) : -1;
    return last < 0 ? blocks : blocks.with(last, { ...blocks[last], cache_control } as Block);
  }
}
