/**
 * Splices the streams of several responses into one.
 *
 * What a host has seen cannot be taken back, so a block is shown only when something is gained by it:
 * when text or thinking begins, or advice arrives, along with all that came before. Until then a retry
 * is invisible. A client call, and whatever follows a call that has no result, waits for the chart's
 * verdict on its response, so a host never sees a call that is cut off or left unanswered.
 */
import {
  type Block,
  isAdvice,
  isEmptyText,
  isServerCall,
  isServerResult,
  isToolCall,
  pairId,
} from "../../protocol/blocks.ts";
import type { Received, StreamEvent } from "../../protocol/fold.ts";
import type { Role } from "../../protocol/usage.ts";
import { blockOpening, blockStop, messageEnd, messageStart } from "./block-events.ts";

/** A ping goes out for this many events held back, so that the host's idle timer sees life. */
const HELD_PER_PING = 64;

export interface StreamSink {
  write(event: StreamEvent): void;
  /** Whether the host is given this block at all. Default: every block. */
  takes?(block: Block): boolean;
}

export class Splicer {
  readonly #sink: StreamSink;
  readonly #keptSoFar: () => Block[];
  /** The blocks that earlier responses left, and the response under way. */
  #kept: Block[] = [];
  #message: Received;
  readonly #shown = new Set<unknown>();
  /** The block whose events pass straight through: its index in its response, and in the host's. */
  #live: { from: number; to: number } | undefined;
  #nextIndex = 0;
  #held = 0;
  #isOpen = false;

  constructor(sink: StreamSink, blank: Received, keptSoFar: () => Block[]) {
    this.#message = blank;
    this.#sink = sink;
    this.#keptSoFar = keptSoFar;
  }

  hear(event: StreamEvent, message: Received, role: Role): void {
    const live = this.#live;
    if (role === "advisor") {
      this.#hold(event);
    } else if (event.type === "message_start") {
      this.#closeLive();
      this.#message = message;
      this.#kept = this.#keptSoFar();
    } else if (event.type === "content_block_delta" && event.index === live?.from) {
      this.#sink.write(live.from === live.to ? event : { ...event, index: live.to });
    } else if (event.type === "content_block_stop" && event.index === live?.from) {
      this.#closeLive();
    } else if (!("index" in event && this.#reveal(message.content, event.index))) {
      this.#hold(event);
    }
  }

  /** Shows a whole block, ahead of any that are held. */
  show(block: Block): void {
    const index = this.#begin(block);
    if (index !== undefined) this.#sink.write(blockStop(index));
  }

  /** Shows what is left of the reply, and ends the stream. */
  finish(reply: Received): void {
    this.#closeLive();
    this.#message = reply;
    this.#open();
    for (const block of reply.content) this.show(block);
    for (const event of messageEnd(reply)) this.#sink.write(event);
  }

  /** Shows the block at `index` and all before it, if it is worth it and safe. */
  #reveal(content: readonly Block[], index: number): boolean {
    const block = content[index] as Block;
    const isWords = Boolean(block.type === "text" ? block.text : block.type === "thinking" && block.thinking);
    if (!(isWords || isAdvice(block)) || this.#shown.has(keyOf(block))) return false;
    const blocks = [...this.#kept, ...content.slice(0, index + 1)];
    if (hasOpenCall(blocks)) return false;
    for (const earlier of isWords ? blocks.slice(0, -1) : blocks) this.show(earlier);
    const to = isWords ? this.#begin(block) : undefined;
    if (to !== undefined) this.#live = { from: index, to };
    return true;
  }

  /** Returns the block's index for the host, if the host gets it now. */
  #begin(block: Block): number | undefined {
    const key = keyOf(block);
    if (this.#shown.has(key) || isEmptyText(block) || this.#sink.takes?.(block) === false) return undefined;
    this.#shown.add(key);
    this.#closeLive();
    this.#open();
    for (const event of blockOpening(block, this.#nextIndex)) this.#sink.write(event);
    return this.#nextIndex++;
  }

  #open(): void {
    if (!this.#isOpen) this.#sink.write(messageStart(this.#message));
    this.#isOpen = true;
  }

  #closeLive(): void {
    if (this.#live) this.#sink.write(blockStop(this.#live.to));
    this.#live = undefined;
  }

  #hold({ type }: { type: string }): void {
    const isDue = type === "ping" || ++this.#held % HELD_PER_PING === 0;
    if (isDue && this.#isOpen) this.#sink.write({ type: "ping" } as unknown as StreamEvent);
  }
}

/** The pair of a client-side consult is made anew each time, so pairs are known by id. */
function keyOf(block: Block): unknown {
  const id = pairId(block);
  return id === undefined ? block : `${block.type} ${id}`;
}

function hasOpenCall(blocks: readonly Block[]): boolean {
  const answered = new Set(blocks.filter(isServerResult).map((result) => result.tool_use_id));
  return blocks.some((block) => isToolCall(block) || (isServerCall(block) && !answered.has(block.id)));
}
