import type { Block, Entry } from "../index.ts";

/** The blocks of a response that joined the conversation. */
export function keptBlocksOf({ message, kept }: Extract<Entry, { type: "response" }>): readonly Block[] {
  const content = message?.content ?? [];
  return kept ? content.filter((_, index) => kept.includes(index)) : content;
}
