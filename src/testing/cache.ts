import type { Breakpoint, Prefix } from "./layout.ts";
import { RecentMap } from "./recent-map.ts";

/** The tokens of one prompt, by the rate at which they are billed. */
export interface InputBill {
  uncached: number;
  read: number;
  written5m: number;
  written1h: number;
}

const LIFETIME_MS = { "5m": 300_000, "1h": 3_600_000 };
const LOOKBACK_POSITIONS = 20;

/** The prompt cache: entries are written at breakpoints only, and each use renews them. */
export class PromptCache {
  readonly #entries = new RecentMap<{ expires: number; lifetime: number }>(50_000);

  /** Reads and writes the cache for a prompt that ends with the last of `prefixes`. */
  use(
    prefixes: readonly Prefix[],
    breakpoints: readonly Breakpoint[],
    minTokens: number,
    now: number,
  ): InputBill {
    const read = Math.max(0, ...breakpoints.map(({ index }) => this.#lookBack(prefixes, index, now)));
    const bill = { uncached: 0, read, written5m: 0, written1h: 0 };
    let covered = read;
    for (const { index, ttl } of breakpoints) {
      const prefix = prefixes[index];
      if (!prefix || prefix.tokens < minTokens) continue;
      const lifetime = LIFETIME_MS[ttl];
      if (!this.#renew(prefix.key, now)) this.#entries.set(prefix.key, { expires: now + lifetime, lifetime });
      if (prefix.tokens <= covered) continue;
      bill[`written${ttl}`] += prefix.tokens - covered;
      covered = prefix.tokens;
    }
    bill.uncached = (prefixes.at(-1)?.tokens ?? 0) - covered;
    return bill;
  }

  #lookBack(prefixes: readonly Prefix[], from: number, now: number): number {
    const horizon = (prefixes[from]?.position ?? 0) - LOOKBACK_POSITIONS;
    for (let index = from; ; index--) {
      const prefix = prefixes[index];
      if (!prefix || prefix.position <= horizon) return 0;
      if (this.#renew(prefix.key, now)) return prefix.tokens;
    }
  }

  #renew(key: string, now: number): boolean {
    const entry = this.#entries.get(key);
    if (!entry || entry.expires <= now) return false;
    this.#entries.set(key, { ...entry, expires: now + entry.lifetime });
    return true;
  }
}
