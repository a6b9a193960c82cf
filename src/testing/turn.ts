import { type Block, isAdvice, isThinking, type WireMessage } from "./wire.ts";

/** Counts within the current turn, which anything but a client result from the other side ends. */
export class Turn {
  /** Counted from 1. */
  number = 0;
  /** Assistant messages so far. */
  responses = 0;
  /** Consults that gave advice: what `max_uses` limits. */
  consults = 0;
  /** How many earlier turns hold thinking. */
  earlierWithThinking = 0;
  #hasThinking = false;

  add(role: WireMessage["role"], block: Block): void {
    if (isAdvice(block)) this.consults++;
    if (isThinking(block)) this.#hasThinking = true;
    if (role === "assistant" || block.type === "tool_result") return;
    if (this.responses > 0 || this.number === 0) this.number++;
    if (this.#hasThinking) this.earlierWithThinking++;
    this.#hasThinking = false;
    this.responses = 0;
    this.consults = 0;
  }
}
