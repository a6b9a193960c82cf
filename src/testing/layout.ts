/** A prompt as the cache sees it: a row of prefixes, some of them marked as breakpoints. */
import { digest } from "./digest.ts";
import { type Block, type CacheControl, toBlocks } from "./wire.ts";

export interface Prefix {
  key: string;
  /** The size of the prompt up to here. */
  tokens: number;
  /** What the cache's lookback counts: a run of client calls, or of their results, shares one position. */
  position: number;
  cacheable: boolean;
}

export interface Breakpoint {
  /** An index into `prefixes`. */
  index: number;
  ttl: "5m" | "1h";
}

export class Layout {
  readonly prefixes: Prefix[] = [];
  readonly breakpoints: Breakpoint[] = [];
  #key = "";
  #lastType = "";

  get tokens(): number {
    return this.prefixes.at(-1)?.tokens ?? 0;
  }

  /** Makes everything that follows depend on these request parameters. */
  dependOn(...parameters: unknown[]): void {
    this.#key = digest(this.#key, parameters);
  }

  add(type: string, content: string, tokens: number, markers: (CacheControl | null | undefined)[]): void {
    const inRun = type === this.#lastType && (type === "tool_use" || type === "tool_result");
    const position = (this.prefixes.at(-1)?.position ?? 0) + (inRun ? 0 : 1);
    this.#key = digest(this.#key, content);
    this.#lastType = type;
    for (const marker of markers) {
      if (marker) this.breakpoints.push({ index: this.prefixes.length, ttl: marker.ttl ?? "5m" });
    }
    const cacheable = !type.endsWith("thinking");
    this.prefixes.push({ key: this.#key, tokens: this.tokens + tokens, position, cacheable });
  }

  /** The breakpoint that a top-level `cache_control` stands for. */
  automaticBreakpoint({ ttl = "5m" }: CacheControl): Breakpoint {
    return { index: this.prefixes.findLastIndex((prefix) => prefix.cacheable), ttl };
  }

  /** Keeps only the first `length` prefixes. */
  truncate(length: number): void {
    this.prefixes.length = length;
    this.#key = this.prefixes.at(-1)?.key ?? "";
    while ((this.breakpoints.at(-1)?.index ?? -1) >= length) this.breakpoints.pop();
  }
}

/** What the model reads of a block or tool: no cache markers, no defaults spelt out, no string shorthand. */
export function essenceOf(source: object): Record<string, unknown> {
  const essence: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(source)) {
    if (name !== "cache_control" && value !== null && value !== false) essence[name] = value;
  }
  if (essence.type === "tool_result") essence.content = partsOf(source as Block).map(essenceOf);
  if (essence.type === "document") essence.source = essenceOf(essence.source as object);
  if (essence.type === "content" && Array.isArray(essence.content))
    essence.content = essence.content.map(Object).map(essenceOf);
  return essence;
}

export function markersOf(block: Block): Block["cache_control"][] {
  const { content } = Object(block.source);
  const parts: Block[] = Array.isArray(content) ? content.map(Object) : partsOf(block);
  return [...parts.flatMap(markersOf), block.cache_control];
}

function partsOf({ type, content }: Block): Block[] {
  return type === "tool_result" ? toBlocks(content as string | Block[] | undefined) : [];
}
