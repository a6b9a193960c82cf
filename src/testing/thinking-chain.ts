/**
 * Signs thinking and verifies it. A signature records the prefix without any thinking, and apart from that
 * the thinking block before it. So the oldest or the newest blocks may be left out, but none in the middle.
 */
import { digest } from "./digest.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Binding, readSignature, signThinking } from "./seals.ts";
import type { Block } from "./wire.ts";

export type Verdict = "valid" | "invalid" | "modified" | "misplaced";

export class ThinkingChain {
  readonly #endpoint: Endpoint;
  #previous = "";
  #previousPrefix = "";

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  sign(text: string, prefix: string): string {
    const adjacent = this.#previousPrefix === prefix;
    return signThinking({ prefix, previous: this.#previous, adjacent, text: digest(text) });
  }

  verify(block: Block, prefix: string): Verdict {
    const signature = block.signature ?? block.data;
    if (this.#endpoint.emitted?.(block) && signature) return "valid";
    if (this.#endpoint.signatures === false) return signature ? "valid" : "invalid";
    const binding = readSignature(signature);
    if (!binding) return "invalid";
    if (binding.text !== digest(block.thinking ?? "")) return "modified";
    return binding.prefix === prefix && this.#continuesRun(binding) ? "valid" : "misplaced";
  }

  /** Notes a block that the model gets to see. */
  keep(block: Block, prefix: string): void {
    this.#previous = digest(block.signature ?? block.data);
    this.#previousPrefix = prefix;
  }

  forget(): void {
    this.#previous = "";
    this.#previousPrefix = "";
  }

  #continuesRun({ previous, adjacent }: Binding): boolean {
    return previous === this.#previous || (this.#previous === "" && !adjacent);
  }
}
