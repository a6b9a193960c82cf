/**
 * Folds the events of one stream into its message.
 *
 * Blocks keep every field that they came with, and gain none: what we know about them (cut off,
 * unparsable) is kept beside the message. An event that makes no sense throws, since nothing after
 * it can be trusted.
 */
import type {
  BetaMessage,
  BetaRawContentBlockDelta,
  BetaRawMessageDeltaEvent,
  BetaRawMessageStreamEvent,
} from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { type Block, isServerResult, isThinking, isToolCall, pairId } from "./blocks.ts";
import { isRecord, measure } from "./json.ts";

export type StreamEvent = BetaRawMessageStreamEvent;

/** A response as far as it arrived. A whole one has every field of the SDK's message. */
export type Received = Partial<Omit<BetaMessage, "content">> & { content: Block[] };

export interface Folded {
  message: Received;
  /** Indices of blocks that never closed. */
  incomplete?: number[];
  /** Tool input that was cut off or is not a JSON object, raw, by block index. The block's own `input` is empty. */
  unparsed?: Record<number, string>;
  /** Deltas of kinds that this library does not know, as they came. */
  unknownDeltas?: { index: number; delta: unknown }[];
}

export interface FoldObserver {
  started(): void;
  delta(type: "text" | "thinking", text: string): void;
  /** A block is whole and will not change again. It is the last of `content`, unless streams overlap. */
  closed(block: Block, content: readonly Block[]): void;
  opened(block: Block): void;
}

export class StreamFolder {
  /** Null until `message_start`. */
  folded: Folded | null = null;
  /** Whether `message_stop` has arrived. */
  done = false;
  /** For each open block, the tool input gathered so far. */
  readonly #open = new Map<number, string>();
  readonly #observer: FoldObserver;

  constructor(observer: FoldObserver) {
    this.#observer = observer;
  }

  /** Pings and unknown events pass without effect. */
  push(event: StreamEvent): void {
    switch (event.type) {
      case "content_block_delta":
        this.#applyDelta(event.index, event.delta);
        break;
      case "message_start":
        this.#start(event.message);
        break;
      case "content_block_start":
        this.#openBlock(event.index, event.content_block as Block);
        break;
      case "content_block_stop":
        if (!event.incomplete) this.#closeBlock(event.index);
        break;
      case "message_delta":
        this.#overlay(event);
        break;
      case "message_stop":
        this.#stop();
    }
  }

  /** What has arrived, for a stream that is over. */
  result(): Folded | null {
    if (!this.folded || this.#open.size === 0) return this.folded;
    this.folded.incomplete = [...this.#open.keys()];
    for (const [index, json] of this.#open) {
      if (json) this.folded.unparsed = { ...this.folded.unparsed, [index]: json };
    }
    return this.folded;
  }

  get #state(): Folded {
    if (!this.folded) throw new Error("the stream did not open with message_start");
    return this.folded;
  }

  #start(message: BetaMessage): void {
    if (this.folded) throw new Error("a second message_start arrived");
    if (measure(message).problem || !Array.isArray(message.content))
      throw new Error("message_start is malformed");
    this.folded = { message: { ...message, content: [] } };
    this.#observer.started();
    // With programmatic tool calls, message_start can carry the whole content.
    message.content.forEach((block, index) => {
      this.#openBlock(index, block as Block);
      this.#closeBlock(index);
    });
  }

  #openBlock(index: number, block: Block): void {
    const { content } = this.#state.message;
    if (index !== content.length) throw new Error(`block ${index} opened out of order`);
    if (!isWellShaped(block)) throw new Error(`block ${index} is malformed`);
    if (isToolCall(block) && content.some((other) => pairId(other) === block.id)) {
      throw new Error(`block ${index} repeats the id of a call`);
    }
    content.push(block);
    // A server result comes whole, so one that was paid for is safe even if its stop never arrives.
    if (isServerResult(block)) {
      this.#observer.closed(block, content);
      return;
    }
    this.#open.set(index, "");
    this.#observer.opened(block);
    if (block.type === "text" && block.text) this.#observer.delta("text", block.text);
    if (block.type === "thinking" && block.thinking) this.#observer.delta("thinking", block.thinking);
    if (block.type === "fallback") this.#state.message.model = block.to.model;
  }

  #applyDelta(index: number, delta: BetaRawContentBlockDelta): void {
    const block = this.#state.message.content[index];
    if (!block || !this.#open.has(index))
      throw new Error(`a delta arrived for block ${index}, which is not open`);
    if (delta.type === "text_delta" && block.type === "text") {
      block.text += textIn(delta.text);
      if (delta.text) this.#observer.delta("text", delta.text);
    } else if (delta.type === "input_json_delta" && "input" in block) {
      this.#open.set(index, this.#open.get(index) + textIn(delta.partial_json));
    } else if (delta.type === "thinking_delta" && block.type === "thinking") {
      block.thinking += textIn(delta.thinking);
      if (delta.thinking) this.#observer.delta("thinking", delta.thinking);
    } else if (delta.type === "signature_delta" && block.type === "thinking") {
      block.signature = textIn(delta.signature);
    } else if (measure(delta).problem) {
      throw new Error(`a delta of block ${index} is malformed`);
    } else if (delta.type === "citations_delta" && block.type === "text") {
      block.citations ??= [];
      block.citations.push(delta.citation);
    } else if (delta.type === "compaction_delta" && block.type === "compaction") {
      const { type: _, ...fields } = delta;
      Object.assign(block, fields);
    } else {
      this.#keepUnknownDelta(index, block, delta);
    }
  }

  /** Our inference: like the known ones, a new delta appends to the string field of the same name. */
  #keepUnknownDelta(index: number, block: Block, delta: BetaRawContentBlockDelta): void {
    const isForeign = /^(text|thinking|signature|input_json)_delta$/.test(delta.type);
    if (isForeign && (block.type === "text" || isThinking(block) || pairId(block))) {
      throw new Error(`a ${delta.type} arrived for a ${block.type} block`);
    }
    this.#state.unknownDeltas ??= [];
    this.#state.unknownDeltas.push({ index, delta });
    const fields = block as unknown as Record<string, unknown>;
    for (const [key, value] of Object.entries(delta)) {
      if (key !== "type" && typeof value === "string" && typeof fields[key] === "string")
        fields[key] += value;
    }
  }

  #closeBlock(index: number): void {
    const { content } = this.#state.message;
    const block = content[index];
    if (block && isServerResult(block)) return;
    const json = this.#open.get(index);
    if (!block || json === undefined) throw new Error(`block ${index} closed, but was not open`);
    this.#open.delete(index);
    if (json) {
      const input = parseInput(json);
      if (input) Object.assign(block, { input });
      else this.#state.unparsed = { ...this.#state.unparsed, [index]: json };
    }
    this.#observer.closed(block, content);
  }

  /** Usage is cumulative: a value replaces the earlier one, and a null leaves it standing. */
  #overlay(event: BetaRawMessageDeltaEvent): void {
    if (measure(event).problem) throw new Error("message_delta is malformed");
    const { type: _, delta, usage, ...rest } = event;
    const state = this.#state;
    const { content, usage: before } = state.message;
    state.message = overlay(
      state.message,
      Object.assign(rest, delta, { content, usage: overlay(before, usage) }),
    );
  }

  #stop(): void {
    const reason = this.#state.message.stop_reason;
    if (!reason) throw new Error("the stream stopped without a stop reason");
    if (this.#open.size > 0 && /^(end_turn|tool_use|pause_turn)$/.test(reason)) {
      throw new Error("the stream stopped inside a block");
    }
    this.done = true;
  }
}

function overlay<T>(base: T, update: object | undefined): T {
  const merged: Record<string, unknown> = Object.assign({}, base);
  for (const key in update) merged[key] = update[key as keyof object] ?? merged[key] ?? null;
  return merged as T;
}

function textIn(value: unknown): string {
  if (typeof value !== "string") throw new Error("a delta holds no text");
  return value;
}

function isWellShaped(block: Block): boolean {
  if (typeof block?.type !== "string" || measure(block).problem) return false;
  if (block.type === "text") return typeof block.text === "string";
  if (block.type === "advisor_tool_result" && !isRecord(block.content)) return false;
  return !/tool_(use|result)$/.test(block.type) || typeof pairId(block) === "string";
}

function parseInput(json: string): unknown {
  try {
    const input: unknown = JSON.parse(json);
    return isRecord(input) && !measure(input).problem ? input : undefined;
  } catch {
    return undefined;
  }
}
