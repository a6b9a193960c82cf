import type { AdvisorSettings } from "../../machines/settings.ts";
import { ConversationError } from "../protocol/errors.ts";
import { isRecord } from "../protocol/json.ts";
import { findModel, isKnownBadPair, validAdvisors } from "../protocol/models.ts";
import { checkKeys, integer, invalidOption, list, modelId, oneOf } from "./checks.ts";
import type { AdvisorOptions } from "./options.ts";

const KEYS = [
  "model",
  "maxCalls",
  "maxCallsPerTurn",
  "maxTokens",
  "caching",
  "fallbacks",
  "onError",
  "mode",
  "guidance",
];

export function resolveAdvisor(options: AdvisorOptions, executor: string): AdvisorSettings {
  checkKeys("advisor", options, KEYS);
  const models = [options.model, ...list("advisor.fallbacks", options.fallbacks)];
  models.forEach((model, index) => {
    const name = index === 0 ? "advisor.model" : `advisor.fallbacks[${index - 1}]`;
    if (isKnownBadPair(executor, modelId(name, model))) {
      const valid = validAdvisors(executor).join(", ");
      throw new ConversationError(
        "invalid_advisor_pair",
        `${name}: ${model} cannot advise ${executor}. Valid advisors: ${valid}.`,
      );
    }
    if (models.indexOf(model) < index)
      throw invalidOption(`${name} repeats ${model}. Name each advisor once.`);
  });
  const limit = Math.min(
    ...models.map((model) => findModel(model)?.maxOutputTokens ?? Number.MAX_SAFE_INTEGER),
  );
  return {
    models,
    maxCalls: integer("advisor.maxCalls", options.maxCalls, 0) ?? null,
    maxCallsPerTurn: integer("advisor.maxCallsPerTurn", options.maxCallsPerTurn, 0) ?? null,
    maxTokens: integer("advisor.maxTokens", options.maxTokens, 1024, limit) ?? 2048,
    caching: resolveCaching(options.caching),
    onError: oneOf("advisor.onError", options.onError, ["continue", "retry", "fail"]) ?? "continue",
    mode: oneOf("advisor.mode", options.mode, ["auto", "server", "client"]) ?? "auto",
    guidance: resolveGuidance(options.guidance, executor),
  };
}

function resolveCaching(caching: AdvisorOptions["caching"]): AdvisorSettings["caching"] {
  if (isRecord(caching)) {
    checkKeys("advisor.caching", caching, ["type", "ttl"]);
    return oneOf("advisor.caching.ttl", caching.ttl, ["5m", "1h"]) ?? "5m";
  }
  return resolveTtl("advisor.caching", caching ?? false);
}

export function resolveTtl(name: string, value: boolean | "5m" | "1h"): "5m" | "1h" | null {
  oneOf(name, value, [true, false, "5m", "1h"]);
  return value === true ? "5m" : value || null;
}

function resolveGuidance(
  guidance: AdvisorOptions["guidance"],
  executor: string,
): AdvisorSettings["guidance"] {
  if (guidance === true)
    return { timing: true, nudge: findModel(executor)?.needsNudge ?? false, maxWords: 100 };
  const parts = guidance || {};
  checkKeys("advisor.guidance", parts, ["timing", "nudge", "maxWords"]);
  return {
    timing: oneOf("advisor.guidance.timing", parts.timing, [true, false]) ?? false,
    nudge: oneOf("advisor.guidance.nudge", parts.nudge, [true, false]) ?? false,
    maxWords: integer("advisor.guidance.maxWords", parts.maxWords, 1) ?? null,
  };
}
