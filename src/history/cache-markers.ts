/** Reads and removes the `cache_control` markers of a tool or block, those inside a tool result or a document included. */
import type { Block } from "../protocol/blocks.ts";
import { isRecord } from "../protocol/json.ts";

export type Ttl = "5m" | "1h";

interface Markable {
  cache_control?: { ttl?: Ttl } | null;
  content?: unknown;
  source?: unknown;
}

export function ttlsOf(item: object): Ttl[] {
  const { cache_control: marker, content, source } = item as Markable;
  const parts = isRecord(source) ? source.content : content;
  const inner = Array.isArray(parts) ? parts.flatMap((part) => ttlsOf(Object(part))) : [];
  return marker ? [...inner, marker.ttl ?? "5m"] : inner;
}

export function withoutMarkers(block: Block): Block {
  const { cache_control: _, ...rest } = block as Markable;
  if (Array.isArray(rest.content)) rest.content = rest.content.map(withoutMarkers);
  if (isRecord(rest.source)) rest.source = withoutMarkers(rest.source as unknown as Block);
  return rest as Block;
}
