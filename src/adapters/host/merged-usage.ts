/** The usage of several responses as that of one, so that `priceUsage` gives what the ledger does. */
import type { BetaUsage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { ResponseFact } from "../../history/entries.ts";
import { type Counts, iterationsOf } from "../../protocol/pricing.ts";
import type { Charge } from "../../protocol/usage.ts";

export function mergeUsage(responses: readonly ResponseFact[]): BetaUsage {
  const billed = responses.filter(({ charges }) => charges.length > 0);
  const last = billed.findLast(({ role }) => role === "executor")?.message?.usage as BetaUsage;
  if (billed.length === 1 && billed.every(isAsReported)) return last;

  const iterations = billed.flatMap((response) =>
    isAsReported(response)
      ? iterationsOf(response.message?.usage as BetaUsage).map(asIteration)
      : response.charges.map(toIteration),
  );
  // As in the API, the top level is the sum over the executor's iterations.
  const own = iterations.filter(({ type }) => type !== "advisor_message" && type !== "compaction");
  const reported = billed.flatMap(({ role, message }) => (role === "executor" && message?.usage) || []);
  const written = sum(own, (counts) => counts.cache_creation_input_tokens);
  const writtenLong = sum(own, (counts) => counts.cache_creation?.ephemeral_1h_input_tokens);
  return {
    ...last,
    input_tokens: sum(own, (counts) => counts.input_tokens),
    output_tokens: sum(own, (counts) => counts.output_tokens),
    cache_read_input_tokens: sum(own, (counts) => counts.cache_read_input_tokens),
    ...cacheWrites(written - writtenLong, writtenLong),
    server_tool_use: {
      web_search_requests: sum(
        billed.flatMap(({ charges }) => charges),
        (charge) => charge.webSearches,
      ),
      web_fetch_requests: sum(reported, (usage) => usage.server_tool_use?.web_fetch_requests),
    },
    ...(last?.output_tokens_details && {
      output_tokens_details: {
        thinking_tokens: sum(reported, (usage) => usage.output_tokens_details?.thinking_tokens),
      },
    }),
    iterations,
  } as BetaUsage;
}

function isAsReported({ role, charges }: ResponseFact): boolean {
  return role === "executor" && !charges.some(({ estimated }) => estimated);
}

/** A response without iterations is one iteration. */
function asIteration(counts: Counts): Counts {
  if (counts.type) return counts;
  const { input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens } = counts;
  return {
    type: "message",
    input_tokens,
    output_tokens,
    cache_read_input_tokens: cache_read_input_tokens ?? 0,
    cache_creation_input_tokens: cache_creation_input_tokens ?? 0,
    cache_creation: counts.cache_creation ?? null,
  };
}

function toIteration(charge: Charge): Counts {
  return {
    type: charge.role === "advisor" ? "advisor_message" : "message",
    model: charge.model,
    input_tokens: charge.inputTokens,
    output_tokens: charge.outputTokens,
    cache_read_input_tokens: charge.cacheReadTokens,
    ...cacheWrites(charge.cacheWrite5mTokens, charge.cacheWrite1hTokens),
  };
}

function cacheWrites(short: number, long: number): Counts {
  const split = { ephemeral_5m_input_tokens: short, ephemeral_1h_input_tokens: long };
  return { cache_creation_input_tokens: short + long, cache_creation: split };
}

function sum<T>(items: readonly T[], count: (item: T) => number | null | undefined): number {
  return items.reduce((total, item) => total + (count(item) ?? 0), 0);
}
