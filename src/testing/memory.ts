import { PromptCache } from "./cache.ts";
import { digest } from "./digest.ts";
import { essenceOf } from "./layout.ts";
import { RecentMap } from "./recent-map.ts";
import type { ConsultStep } from "./steps.ts";
import type { Block } from "./wire.ts";

const CAPACITY = 50_000;

/** What a simulator remembers between requests, apart from threads and its log. It forgets the oldest. */
export class Memory {
  readonly cache = new PromptCache();
  /** How the calls that were sent without a result will turn out, by id. */
  readonly consults = new RecentMap<ConsultStep>(CAPACITY);
  /** The `Prompt.ending` of each paused response. */
  readonly pauses = new RecentMap<true>(CAPACITY);
  readonly #rawBlocks = new RecentMap<true>(CAPACITY);
  readonly #rawFields = new Map<string, Set<string>>();

  learn(block: Block): void {
    this.#rawBlocks.set(digest(essenceOf(block)), true);
    this.#rawFields.set(block.type, new Set([...(this.fieldsOf(block.type) ?? []), ...Object.keys(block)]));
  }

  knows(block: Block): boolean {
    return this.#rawFields.has(block.type) && this.#rawBlocks.get(digest(essenceOf(block))) === true;
  }

  fieldsOf(type: string): ReadonlySet<string> | undefined {
    return this.#rawFields.get(type);
  }
}
