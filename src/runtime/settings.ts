/** From options to settings. Whatever is wrong with an option is found here, before any request. */
import type { Params, ReservedParam, Settings } from "../../machines/settings.ts";
import { contentProblem } from "../history/shape.ts";
import { isBlankText } from "../protocol/blocks.ts";
import { ConversationError } from "../protocol/errors.ts";
import { digest, isRecord, remembering } from "../protocol/json.ts";
import { findModel, type Rates } from "../protocol/models.ts";
import { findPrice, type Prices } from "../protocol/pricing.ts";
import { resolveAdvisor, resolveTtl } from "./advisor-settings.ts";
import { amount, checkKeys, demand, integer, invalidOption, json, list, modelId, oneOf } from "./checks.ts";
import type { TurnOptions } from "./options.ts";
import { resolveTools } from "./tool-settings.ts";

export const TURN_KEYS: readonly (keyof TurnOptions)[] = [
  "model",
  "system",
  "tools",
  "repeatableTools",
  "maxTokens",
  "params",
  "advisor",
  "maxSteps",
  "maxResumes",
  "budgetUsd",
  "retry",
  "idleTimeoutMs",
  "cache",
  "thread",
  "prices",
];

const RESERVED: Record<ReservedParam, string> = {
  model: "Use the model option.",
  messages: "Use the messages option.",
  system: "Use the system option.",
  tools: "Use the tools option.",
  max_tokens: "Use the maxTokens option.",
  stream: "Every request streams; use send() or stream().",
  thread: "Use the thread option.",
  cache_control: "Use the cache option.",
  resumption: "Resumption tokens are not supported; pauses resume without them.",
  compaction: "On-demand compaction is not supported; use params.context_management.",
  output_format: "Use params.output_config.format.",
};

/** An application tends to give all of its conversations one prompt. */
const systemDigest = remembering(digest);

/** Longer waits overflow `setTimeout`. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The bounds of a turn stay finite, so that the context stays JSON. */
function bound(name: string, value: number | undefined, min: number): number | undefined {
  return value === Infinity ? Number.MAX_SAFE_INTEGER : integer(name, value, min);
}

export function resolveSettings(options: TurnOptions): Settings {
  const model = modelId("model", options.model);
  const limit = findModel(model)?.maxOutputTokens ?? Number.MAX_SAFE_INTEGER;
  const { tools, toolModes } = resolveTools(options);
  const system = resolveSystem(options.system);
  const { retry = {}, advisor = false, budgetUsd = Infinity } = options;
  checkKeys("retry", retry, ["maxAttempts", "baseDelayMs"]);
  const settings: Settings = {
    model,
    maxTokens: integer("maxTokens", options.maxTokens, 1, limit) ?? Math.min(32_000, limit),
    ...(system && { system }),
    tools,
    toolModes,
    digests: { system: systemDigest(system ?? ""), tools: digest(tools) },
    params: resolveParams(options.params),
    advisor: advisor === false ? null : resolveAdvisor(advisor, model),
    cache: resolveTtl("cache", options.cache ?? true),
    thread: oneOf("thread", options.thread, [true, false]) ?? false,
    prices: resolvePrices(options.prices),
    budgetUsd: budgetUsd === Infinity ? null : amount("budgetUsd", budgetUsd),
    maxSteps: bound("maxSteps", options.maxSteps, 1) ?? 200,
    maxResumes: bound("maxResumes", options.maxResumes, 0) ?? 10,
    retry: {
      maxAttempts: bound("retry.maxAttempts", retry.maxAttempts, 1) ?? 5,
      baseDelayMs: amount("retry.baseDelayMs", retry.baseDelayMs ?? 500),
    },
    idleTimeoutMs: integer("idleTimeoutMs", options.idleTimeoutMs, 1, MAX_TIMER_MS) ?? 120_000,
    addsMessages: true,
  };
  if (settings.budgetUsd !== null) checkPricesAreKnown(settings);
  return settings;
}

function resolveSystem(system: TurnOptions["system"]): Settings["system"] {
  if (system === undefined) return undefined;
  const problem = contentProblem(system);
  if (problem) throw invalidOption(`system${problem}.`);
  const copy = json("system", system);
  const kept = typeof copy === "string" ? copy.trim() && copy : copy.filter((block) => !isBlankText(block));
  return kept.length > 0 ? kept : undefined;
}

function resolveParams(params: Params = {}): Params {
  demand(isRecord(params), "params", "an object", params);
  const copy = json("params", params as Params);
  for (const [key, advice] of Object.entries(RESERVED)) {
    if (key in copy) throw invalidOption(`params.${key} cannot be set. ${advice}`);
  }
  list("params.betas", copy.betas);
  const lists = { "context_management.edits": copy.context_management?.edits, fallbacks: copy.fallbacks };
  for (const [name, value = []] of Object.entries(lists)) {
    const isList = Array.isArray(value) && value.every(isRecord);
    demand(
      isList || value === null || (name === "fallbacks" && typeof value === "string"),
      `params.${name}`,
      "an array of objects",
      value,
    );
  }
  return copy;
}

export function resolvePrices(prices: Prices = {}): Prices {
  demand(isRecord(prices), "prices", "an object of prices by model id", prices);
  for (const [model, price] of Object.entries(prices)) {
    const name = `prices[${JSON.stringify(model)}]`;
    checkRates(name, price, ["longContext", "fastFactor"]);
    if (price.fastFactor !== undefined) amount(`${name}.fastFactor`, price.fastFactor);
    if (price.longContext === undefined) continue;
    checkRates(`${name}.longContext`, price.longContext, ["aboveTokens"]);
    amount(`${name}.longContext.aboveTokens`, price.longContext.aboveTokens);
  }
  return json("prices", prices);
}

function checkRates(name: string, rates: Rates, otherKeys: string[]): void {
  const keys = ["input", "cacheWrite5m", "cacheWrite1h", "cacheRead", "output"] as const;
  checkKeys(name, rates, [...keys, ...otherKeys]);
  for (const key of keys) amount(`${name}.${key}`, rates[key]);
}

/** A budget cannot hold against a cost that nobody can compute. */
function checkPricesAreKnown({ model, advisor, params, prices }: Settings): void {
  const standIns = Array.isArray(params.fallbacks) ? params.fallbacks.map((fallback) => fallback.model) : [];
  const unknown =
    [model, ...standIns].find((id) => !findPrice(id, prices, params.speed)) ??
    advisor?.models.find((id) => !findPrice(id, prices));
  if (unknown === undefined) return;
  const what = findPrice(unknown, prices) ? `${unknown} in fast mode (fastFactor)` : unknown;
  throw new ConversationError(
    "unknown_price",
    `budgetUsd needs the price of ${what}. Give it in the prices option, or remove the budget.`,
  );
}
