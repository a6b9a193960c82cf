import type { InputBill } from "./cache.ts";
import type { Meter } from "./meter.ts";
import type { Prompt } from "./prompt.ts";
import { countTokens } from "./tokens.ts";
import type { Iteration, Part } from "./usage.ts";
import { type Block, isServerResult } from "./wire.ts";

/** A response being written. Each block also extends the prompt, and each server result starts a new iteration. */
export class Draft {
  readonly parts: Part[] = [];
  readonly iterations: Iteration[] = [];
  /** How many steps have been begun. */
  steps = 0;
  readonly #prompt: Prompt;
  readonly #meter: Meter;
  #author: Iteration | undefined;

  constructor(prompt: Prompt, meter: Meter) {
    this.#prompt = prompt;
    this.#meter = meter;
  }

  /** Adds a block that the executor writes, or a server result. */
  write(block: Block, extras: Partial<Part> = {}): void {
    if (isServerResult(block)) {
      this.#push({ block, tokens: 0, steps: this.steps, ...extras });
      this.#meter.markServerResult();
      this.#author = undefined;
    } else {
      const tokens = countTokens(block.thinking ?? block.text ?? block);
      this.#push({ block, author: this.runExecutor(), tokens, steps: this.steps, ...extras });
    }
  }

  compact(summary: string): void {
    this.bill("compaction", this.#meter.executorInput(), countTokens(summary));
    const block = { type: "compaction", content: summary, encrypted_content: null };
    this.#push({ block, tokens: 0, steps: 0 });
    this.#meter.placeBreakpoints();
  }

  /** The executor call under way, started now if there is none. */
  runExecutor(): Iteration {
    this.#author ??= this.bill("message", this.#meter.executorInput(), 1);
    return this.#author;
  }

  bill(type: Iteration["type"], input: InputBill, output: number, model?: string): Iteration {
    const iteration = { type, model, input, output, after: this.parts.length };
    this.iterations.push(iteration);
    return iteration;
  }

  #push(part: Part): void {
    if (this.parts.length === 0) this.#prompt.open("assistant");
    this.#prompt.add("assistant", part.block);
    this.parts.push(part);
  }
}
