/** Reads and removes the `cache_control` markers of a tool or block, those inside a tool result included. */
import type { Block } from "../protocol/blocks.ts";

export type Ttl = "5m" | "1h";

interface Markable {
  cache_control?: { ttl?: Ttl } | null;
  content?: unknown;
}

export function ttlsOf(item: object): Ttl[] {
  const { cache_control: marker, content } = item as Markable;
  const inner = Array.isArray(content) ? content.flatMap((part) => ttlsOf(Object(part))) : [];
  return marker ? [...inner, marker.ttl ?? "5m"] : inner;
}

export function withoutMarkers(block: Block): Block {
  const { cache_control: _, ...rest } = block as Markable;
  if (Array.isArray(rest.content)) rest.content = rest.content.map(withoutMarkers);
  return rest as Block;
}
