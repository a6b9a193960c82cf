/** From the usage that a response reports to charges in dollars. */
import type { BetaUsage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { isRecord } from "./json.ts";
import { bareId, findModel, type Price } from "./models.ts";
import type { Charge, Role, Spend } from "./usage.ts";

/** Prices by model id, which replace the table's or add to it. */
export type Prices = Readonly<Record<string, Price>>;

/** The counts that the top level of `usage` and each of its iterations have in common. */
export interface Counts {
  type?: string;
  model?: string | null;
  input_tokens?: number | null;
  output_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  cache_creation?: { ephemeral_1h_input_tokens: number } | null;
}

export type ReportedUsage = Counts &
  Partial<Pick<BetaUsage, "server_tool_use" | "service_tier" | "speed" | "inference_geo">> & {
    iterations?: readonly Counts[] | null;
  };

const WEB_SEARCH_USD = 0.01;
const BATCH_FACTOR = 0.5;
const US_ONLY_FACTOR = 1.1;

/** The price that applies to a model at a speed, or undefined if nobody has published or given it. */
export function findPrice(model: string, prices: Prices, speed?: string | null): Price | undefined {
  const known = findModel(model);
  const override = [model, known?.id].find((id) => id && Object.hasOwn(prices, id));
  const price = override ? prices[override] : known?.price;
  return speed === "fast" && !price?.fastFactor ? undefined : price;
}

/** The top level sums the executor's iterations and omits the others, so it serves only in their absence. */
export function iterationsOf(usage: ReportedUsage): readonly Counts[] {
  return Array.isArray(usage.iterations) && usage.iterations.length > 0
    ? usage.iterations.filter(isRecord)
    : [usage];
}

/** `minPrompt` sets the tier of counts that leave their prompt out. */
export function chargesOf(
  usage: ReportedUsage,
  model: string,
  prices: Prices,
  role: Role = "executor",
  minPrompt = 0,
): Charge[] {
  const factor =
    (usage.service_tier === "batch" ? BATCH_FACTOR : 1) * (usage.inference_geo === "us" ? US_ONLY_FACTOR : 1);
  const iterations = iterationsOf(usage);
  const searcher = Math.max(
    0,
    iterations.findIndex(({ type }) => type !== "advisor_message"),
  );
  return iterations.map((counts, index) => {
    const advises = counts.type === "advisor_message";
    const written = count(counts.cache_creation_input_tokens);
    const cacheWrite1hTokens = count(counts.cache_creation?.ephemeral_1h_input_tokens);
    const charge: Charge = {
      model: typeof counts.model === "string" ? counts.model : model,
      role: advises ? "advisor" : role,
      inputTokens: count(counts.input_tokens),
      outputTokens: count(counts.output_tokens),
      cacheReadTokens: count(counts.cache_read_input_tokens),
      cacheWrite5mTokens: Math.max(0, written - cacheWrite1hTokens),
      cacheWrite1hTokens,
      webSearches: index === searcher ? count(usage.server_tool_use?.web_search_requests) : 0,
      costUsd: null,
    };
    const speed = advises ? null : usage.speed;
    // A response may name the model that was asked with a date, or without the prefix of a cloud.
    const isAsked = Object.hasOwn(prices, model) && bareId(model) === bareId(charge.model);
    const price = findPrice(isAsked ? model : charge.model, prices, speed);
    if (price) {
      const fast = speed === "fast" ? (price.fastFactor as number) : 1;
      const prompt = Math.max(promptTokens(counts), minPrompt);
      charge.costUsd = tokenCost(charge, prompt, price) * factor * fast + charge.webSearches * WEB_SEARCH_USD;
    }
    return charge;
  });
}

/** `prompt` is the size of the prompt, which decides the tier. */
export function tokenCost(charge: Spend, prompt: number, price: Price): number {
  const rates = price.longContext && prompt > price.longContext.aboveTokens ? price.longContext : price;
  const perMillion =
    charge.inputTokens * rates.input +
    charge.outputTokens * rates.output +
    charge.cacheReadTokens * rates.cacheRead +
    charge.cacheWrite5mTokens * rates.cacheWrite5m +
    charge.cacheWrite1hTokens * rates.cacheWrite1h;
  return perMillion / 1e6;
}

function count(value: unknown): number {
  return typeof value === "number" && value > 0 ? value : 0;
}

function promptTokens(counts: Counts): number {
  return (
    count(counts.input_tokens) +
    count(counts.cache_read_input_tokens) +
    count(counts.cache_creation_input_tokens)
  );
}

/** The prompt of the executor's last iteration. The top-level sum looks twice as large after a consult. */
export function contextTokensOf(usage: ReportedUsage): number {
  const last = iterationsOf(usage).findLast(
    ({ type }) => type !== "advisor_message" && type !== "compaction",
  );
  return promptTokens(last ?? usage);
}
