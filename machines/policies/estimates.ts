/** The charges of a response. What the API did not report is estimated, and errs on the high side. */
import type { Ttl } from "../../src/history/cache-markers.ts";
import type { RequestInfo } from "../../src/history/entries.ts";
import { messagesOf } from "../../src/history/view.ts";
import { isAdvice, isServerResult } from "../../src/protocol/blocks.ts";
import type { Folded } from "../../src/protocol/fold.ts";
import { findModel } from "../../src/protocol/models.ts";
import {
  type Counts,
  chargesOf,
  contextTokensOf,
  iterationsOf,
  type ReportedUsage,
} from "../../src/protocol/pricing.ts";
import { tokensIn } from "../../src/protocol/tokens.ts";
import type { Charge } from "../../src/protocol/usage.ts";
import type { Context } from "../context.ts";
import { isCacheWarm } from "./caching.ts";

/** What the API adds to a prompt for tool use and for the advisor's definition. */
const TOOL_PROMPT_TOKENS = 1500;

export function chargesFor(
  context: Context,
  info: RequestInfo,
  folded: Folded | null,
  unanswered: number,
): Charge[] {
  const message = folded?.message;
  const handovers = message?.content.filter((block) => block.type === "fallback") ?? [];
  const model = billedModel(info.model, handovers[0]?.from?.model ?? message?.model);
  const price = (usage: ReportedUsage, minPrompt?: number): Charge[] =>
    chargesOf(usage, model, context.settings.prices, info.role, minPrompt);
  const content = message?.content ?? [];
  const isReported = Boolean(message?.stop_reason) && message?.usage?.output_tokens !== undefined;
  const usage: ReportedUsage =
    message?.usage?.output_tokens === undefined ? guessPrompt(context, info) : message.usage;
  const known = iterationsOf(usage);
  const missingAdvice =
    content.filter(isAdvice).length +
    unanswered -
    known.filter(({ type }) => type === "advisor_message").length;
  // A fallback in the client reports only the searches of the last model.
  const searches =
    isReported && handovers.length === 0
      ? 0
      : content.filter(({ type }) => type === "web_search_tool_result").length -
        (usage.server_tool_use?.web_search_requests ?? 0);
  if (isReported && missingAdvice <= 0 && searches <= 0) return price(usage);

  const written = tokensIn([content, folded?.unparsed]);
  const prompt = contextTokensOf(usage) + written;
  const guesses: Counts[] = [];
  for (let call = 0; call < missingAdvice && info.advisor; call++) {
    const ttl = context.settings.advisor?.caching;
    guesses.push({
      type: "advisor_message",
      model: info.advisor.model,
      ...(ttl ? cacheWrite(prompt, ttl) : { input_tokens: prompt }),
      output_tokens: info.advisor.maxTokens,
    });
  }
  if (!isReported) {
    guesses.push({ output_tokens: info.role === "advisor" ? context.settings.advisor?.maxTokens : written });
    for (const { to } of handovers)
      guesses.push({
        model: to?.model,
        ...cacheWrite(prompt, context.settings.cache),
        output_tokens: written,
      });
    // After a compaction, the executor starts from the summary.
    for (const summary of content.filter(({ type }) => type === "compaction"))
      guesses.push(cacheWrite(promptOf(context, summary), context.settings.cache));
    // The executor reads its prompt again after each server result.
    const isCached = usage.cache_read_input_tokens || usage.cache_creation_input_tokens;
    for (const result of content.filter(isServerResult)) {
      const added = tokensIn(result) + (info.advisor?.maxTokens ?? 0);
      guesses.push(
        isCached
          ? { cache_read_input_tokens: prompt, cache_creation_input_tokens: added }
          : { input_tokens: prompt + added },
      );
    }
  }
  const server_tool_use = { web_search_requests: searches, web_fetch_requests: 0 };
  const guessed = price(
    { ...usage, server_tool_use, iterations: guesses.length > 0 ? guesses : [{}] },
    prompt,
  );
  return [
    ...price(usage).map((charge) => (isReported ? charge : estimated(charge))),
    ...guessed.map(estimated),
  ];
}

/** Middleware or a gateway may route a request to another model. An alias keeps the price given for it. */
function billedModel(asked: string, served = asked): string {
  const [known, other] = [findModel(asked), findModel(served)];
  return known && other && known !== other ? served : asked;
}

function cacheWrite(tokens: number, ttl: Ttl | null): Counts {
  return {
    cache_creation_input_tokens: tokens,
    cache_creation: { ephemeral_1h_input_tokens: ttl === "1h" ? tokens : 0 },
  };
}

function estimated(charge: Charge): Charge {
  return { ...charge, estimated: true };
}

function promptOf({ settings }: Context, messages: unknown): number {
  return TOOL_PROMPT_TOKENS + tokensIn([settings.system, settings.tools, messages]);
}

/** For a request of which not even the first usage arrived. */
function guessPrompt(context: Context, { role }: RequestInfo): ReportedUsage {
  const { history, settings } = context;
  const { speed, inference_geo } = settings.params;
  const old = history.usage.contextTokens;
  const fresh =
    old > 0
      ? tokensIn(messagesOf(history.view, history.accepted))
      : promptOf(context, messagesOf(history.view));
  // A longer prompt would have been refused.
  const added = Math.min(fresh, (findModel(settings.model)?.contextTokens ?? Infinity) - old);
  if (role === "advisor") return { input_tokens: old + added, inference_geo };
  const read = isCacheWarm(context) ? old : 0;
  return {
    cache_read_input_tokens: read,
    ...cacheWrite(old + added - read, settings.cache),
    speed,
    inference_geo,
  };
}
