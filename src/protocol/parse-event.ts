import type { StreamEvent } from "./fold.ts";

/** Most of any stream: a text or thinking delta with nothing to unescape. */
const PLAIN_DELTA =
  /^\{"type":"content_block_delta","index":(\d+),"delta":\{"type":"(?:text_delta","text|thinking_delta","(thinking))":"([^"\\]*)"\} *\}$/;

/** `JSON.parse`, with a shortcut for the commonest event. Throws on invalid JSON. */
export function parseEvent(data: string): StreamEvent | { type: "error" } {
  const plain = PLAIN_DELTA.exec(data);
  if (!plain) return JSON.parse(data);
  const text = plain[3] as string;
  const delta = plain[2] ? { type: "thinking_delta", thinking: text } : { type: "text_delta", text };
  return { type: "content_block_delta", index: Number(plain[1]), delta } as StreamEvent;
}
