/** The charges of a response. What the API did not report is estimated, and errs on the high side. */
import type { Ttl } from "../../src/history/cache-markers.ts";
import type { RequestInfo } from "../../src/history/entries.ts";
import { messagesOf } from "../../src/history/view.ts";
import { type Block, isAdvice, isServerResult } from "../../src/protocol/blocks.ts";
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
  const handover = message?.content.find((block) => block.type === "fallback");
  const model = billedModel(info.model, handover?.from?.model ?? message?.model);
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
    isReported && !handover
      ? 0
      : content.filter(({ type }) => type === "web_search_tool_result").length -
        (usage.server_tool_use?.web_search_requests ?? 0);
  if (isReported && missingAdvice <= 0 && searches <= 0) return price(usage);

  const written = tokensIn([content, folded?.unparsed]);
  const prompt = contextTokensOf(usage) + written;
  const guesses = [
    ...guessConsults(context, info, missingAdvice, prompt),
    ...(isReported ? [] : guessIterations(context, info, { content, usage, written, prompt })),
  ];
  // Searches need an iteration to be booked to.
  if (guesses.length === 0 && searches > 0) guesses.push({});
  const server_tool_use = { web_search_requests: searches, web_fetch_requests: 0 };
  const guessed = guesses.length > 0 ? price({ ...usage, server_tool_use, iterations: guesses }, prompt) : [];
  return [
    ...price(usage).map((charge) => (isReported ? charge : estimated(charge))),
    ...guessed.map(estimated),
  ];
}

function guessConsults(
  { settings }: Context,
  { advisor }: RequestInfo,
  count: number,
  prompt: number,
): Counts[] {
  if (!advisor) return [];
  const ttl = settings.advisor?.caching;
  return Array.from({ length: count }, () => ({
    type: "advisor_message",
    model: advisor.model,
    ...(ttl ? cacheWrite(prompt, ttl) : { input_tokens: prompt }),
    output_tokens: advisor.maxTokens,
  }));
}

/** The output of a broken response, and the prompt that is read again after some of its blocks. */
function guessIterations(
  context: Context,
  info: RequestInfo,
  {
    content,
    usage,
    written,
    prompt,
  }: { content: Block[]; usage: ReportedUsage; written: number; prompt: number },
): Counts[] {
  const { advisor, cache } = context.settings;
  const isCached = usage.cache_read_input_tokens || usage.cache_creation_input_tokens;
  const rereads = content.flatMap((block): Counts | Counts[] => {
    if (block.type === "fallback")
      return { model: block.to?.model, ...cacheWrite(prompt, cache), output_tokens: written };
    if (block.type === "compaction") return cacheWrite(promptOf(context, block), cache);
    if (!isServerResult(block)) return [];
    const added = tokensIn(block) + (info.advisor?.maxTokens ?? 0);
    return isCached
      ? { cache_read_input_tokens: prompt, cache_creation_input_tokens: added }
      : { input_tokens: prompt + added };
  });
  return [{ output_tokens: info.role === "advisor" ? advisor?.maxTokens : written }, ...rereads];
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
