import type { InputBill, PromptCache } from "./cache.ts";
import { digest } from "./digest.ts";
import type { Behaviour } from "./endpoint.ts";
import type { Breakpoint } from "./layout.ts";
import type { Prompt } from "./prompt.ts";
import { findEdit, type WireRequest, type WireTool } from "./wire.ts";

/** What the advisor is told beside the transcript. */
const ADVISOR_PREAMBLE_TOKENS = 1200;
const DEFAULT_MIN_CACHE_TOKENS = 512;

/** Bills the input of each model call in one response, against both caches. */
export class Meter {
  readonly #request: WireRequest;
  readonly #prompt: Prompt;
  readonly #cache: PromptCache;
  readonly #now: number;
  #breakpoints: Breakpoint[] = [];

  constructor(request: WireRequest, prompt: Prompt, cache: PromptCache, now: number) {
    this.#request = request;
    this.#prompt = prompt;
    this.#cache = cache;
    this.#now = now;
    this.placeBreakpoints();
  }

  /** Places the request's own breakpoints in the prompt as it stands. */
  placeBreakpoints(): void {
    const { layout } = this.#prompt;
    const { cache_control } = this.#request;
    this.#breakpoints = [...layout.breakpoints];
    if (cache_control) this.#breakpoints.push(layout.automaticBreakpoint(cache_control));
  }

  /** A request that caches at all gets a 5m breakpoint after each server result. */
  markServerResult(): void {
    if (this.#breakpoints.length === 0) return;
    this.#breakpoints.push({ index: this.#prompt.layout.prefixes.length - 1, ttl: "5m" });
  }

  executorInput(): InputBill {
    const { layout, executor } = this.#prompt;
    return this.#use(layout.prefixes, this.#breakpoints, executor);
  }

  /** The advisor reads the transcript up to its latest call, and can find those of earlier calls cached. */
  advisorInput({ model, caching }: WireTool, advisor: Behaviour): InputBill {
    const cleared = this.#clearedTurns();
    const prefixes = this.#prompt.consulted.slice(-20).map(({ key, tokens }, position) => ({
      key: digest("advisor", model, cleared, key),
      tokens: tokens + ADVISOR_PREAMBLE_TOKENS,
      position,
      cacheable: true,
    }));
    const breakpoints = caching ? [{ index: prefixes.length - 1, ttl: caching.ttl ?? "5m" }] : [];
    return this.#use(prefixes, breakpoints, advisor);
  }

  #use(prefixes: Prompt["layout"]["prefixes"], breakpoints: Breakpoint[], model: Behaviour): InputBill {
    return this.#cache.use(
      prefixes,
      breakpoints,
      model.minCacheTokens ?? DEFAULT_MIN_CACHE_TOKENS,
      this.#now,
    );
  }

  /** How many turns have lost their thinking. Each one more shifts the advisor's transcript. */
  #clearedTurns(): number {
    const edit = findEdit(this.#request, "clear_thinking");
    if (!edit && !this.#prompt.executor.clearsThinking) return 0;
    const keep = edit?.keep ?? { type: "thinking_turns" };
    if (keep === "all" || keep.type === "all") return 0;
    return Math.max(0, this.#prompt.turn.earlierWithThinking + 1 - (keep.value ?? 1));
  }
}
