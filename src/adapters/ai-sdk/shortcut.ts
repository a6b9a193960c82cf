/**
 * Text and thinking deltas are nearly all of a stream, and the provider has nothing to add to them, so
 * they go around it. A block's deltas wait until the provider has announced the block, and its end
 * comes through the provider after them, which keeps the order.
 */
import type { StreamEvent } from "../../protocol/fold.ts";
import type { StreamPart } from "./model-types.ts";

interface Lane {
  waiting: string[];
  send?(delta: string): void;
}

/** The blocks that the provider announces with `text-start` or `reasoning-start`. */
const ANNOUNCED = /^(text|thinking|redacted_thinking|compaction)$/;

export class Shortcut {
  readonly #unannounced: Lane[] = [];
  #current: Lane | undefined;

  /** Hears each event on its way to the provider. Returns whether it took it. */
  takes(event: StreamEvent): boolean {
    if (event.type === "content_block_start" && ANNOUNCED.test(event.content_block.type)) {
      this.#current = { waiting: [] };
      this.#unannounced.push(this.#current);
    }
    if (event.type !== "content_block_delta" || !this.#current) return false;
    const { delta } = event;
    const text = delta.type === "text_delta" ? delta.text : delta.type === "thinking_delta" && delta.thinking;
    if (text === false) return false;
    if (this.#current.send) this.#current.send(text);
    else this.#current.waiting.push(text);
    return true;
  }

  /** Hears each part that came from the provider, once it has been passed on. */
  follow(part: StreamPart, enqueue: (part: StreamPart) => void): void {
    if (part.type !== "text-start" && part.type !== "reasoning-start") return;
    const lane = this.#unannounced.shift();
    if (!lane) return;
    const type = part.type === "text-start" ? "text-delta" : "reasoning-delta";
    lane.send = (delta) => enqueue({ type, id: part.id, delta });
    for (const delta of lane.waiting) lane.send(delta);
  }
}
