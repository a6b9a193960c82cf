import { digest, fractionOf } from "./digest.ts";

/** The simulator's only source of randomness: the same seed and requests give the same run. */
export class Chance {
  readonly #seed: number;
  #draws = 0;
  #ids = 0;

  constructor(seed: number) {
    this.#seed = seed;
  }

  happens(probability = 0): boolean {
    return probability > 0 && this.#draw() < probability;
  }

  /** An integer from 0 up to, but not including, `bound`. */
  below(bound: number): number {
    return Math.floor(this.#draw() * bound);
  }

  pick<Item>(items: readonly [Item, ...Item[]]): Item {
    return items[this.below(items.length)] ?? items[0];
  }

  /** A fresh id. `context` keeps it apart from those of another simulator with the same seed. */
  id(prefix: string, context = ""): string {
    return `${prefix}_${digest(this.#seed, this.#ids++, context)}`;
  }

  #draw(): number {
    return fractionOf(this.#seed, this.#draws++);
  }
}
