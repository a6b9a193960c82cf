/**
 * The model table: pairing tiers, abilities, limits and prices, as published on `PRICES_DATED`.
 * Nothing else in the library names a model. An id that is missing here is never refused for that.
 */

export const PRICES_DATED = "2027-01-02";

/** US dollars per million tokens. */
export interface Rates {
  input: number;
  cacheWrite5m: number;
  cacheWrite1h: number;
  cacheRead: number;
  output: number;
}

export interface Price extends Rates {
  /** Rates that replace the others once a prompt, cached tokens included, is above a threshold. */
  longContext?: Rates & { aboveTokens: number };
  /** What fast mode multiplies every rate by. Absent where fast mode has no published price. */
  fastFactor?: number;
}

export interface ModelInfo {
  id: string;
  /** An advisor is valid when its tier is at most the executor's. Absent where pairs are unpublished. */
  tier?: number;
  /** The form of this model's advice; `never` if it cannot advise. */
  advice: "plain" | "redacted" | "never";
  /** Whether thinking is checked against its prefix (R24). Models that check also think by default. */
  checksThinking: boolean;
  /** Whether `tool_choice` may force a call (R20). */
  forcesTools: boolean;
  /** Whether `role: "system"` messages are accepted (R28). */
  systemMessages: boolean;
  /** The accepted values of `thinking.type` (R27). */
  thinkingTypes: readonly string[];
  /** Whether earlier turns' thinking is cleared by default, which defeats the advisor's cache. */
  clearsThinking: boolean;
  /** Whether a nudge was measured to help this executor consult. */
  needsNudge: boolean;
  contextTokens: number;
  maxOutputTokens: number;
  /** Shorter prompts are not cached. Absent where unpublished. */
  minCacheTokens?: number;
  price: Price;
}

function rates(input: number, cacheRead: number, output: number): Rates {
  return { input, cacheWrite5m: input * 1.25, cacheWrite1h: input * 2, cacheRead, output };
}

const current = {
  advice: "redacted",
  checksThinking: true,
  forcesTools: false,
  systemMessages: true,
  thinkingTypes: ["adaptive"],
  clearsThinking: false,
  needsNudge: false,
  contextTokens: 1_000_000,
  maxOutputTokens: 128_000,
} as const;
const unchecked = { ...current, checksThinking: false, forcesTools: true } as const;
const optionalThinking = { ...unchecked, thinkingTypes: ["adaptive", "disabled"] } as const;
const older = { ...optionalThinking, advice: "plain", systemMessages: false } as const;
const budgeted = { ...older, thinkingTypes: ["adaptive", "enabled", "disabled"] } as const;

const fable52 = { ...current, tier: 1, minCacheTokens: 512, price: { ...rates(8, 0.2, 40), fastFactor: 2 } };
const fable51 = { ...current, tier: 2, minCacheTokens: 512, price: rates(10, 0.25, 50) };
const fable5 = { ...unchecked, tier: 3, minCacheTokens: 512, price: rates(10, 1, 50) };
const opus = rates(5, 0.5, 25);
const fastOpus = { ...opus, fastFactor: 2 };

export const MODELS: readonly ModelInfo[] = [
  { id: "claude-fable-5-2", ...fable52 },
  { id: "claude-mythos-5-2", ...fable52 },
  { id: "claude-fable-5-1", ...fable51 },
  { id: "claude-mythos-5-1", ...fable51 },
  { id: "claude-fable-5", ...fable5 },
  { id: "claude-mythos-5", ...fable5 },
  { id: "claude-opus-5-6", ...current, price: rates(4, 0.2, 20) },
  {
    id: "claude-opus-5-5",
    ...current,
    tier: 3,
    minCacheTokens: 512,
    price: { ...rates(4, 0.2, 20), fastFactor: 2 },
  },
  { id: "claude-opus-5", ...optionalThinking, tier: 3, minCacheTokens: 512, price: fastOpus },
  { id: "claude-sonnet-5-6", ...current, price: rates(2, 0.1, 10) },
  {
    id: "claude-sonnet-5-5",
    ...current,
    tier: 4,
    thinkingTypes: ["adaptive", "between_tools"],
    minCacheTokens: 512,
    price: rates(2, 0.1, 10),
  },
  {
    id: "claude-opus-4-8",
    ...optionalThinking,
    tier: 5,
    advice: "plain",
    minCacheTokens: 1024,
    price: fastOpus,
  },
  { id: "claude-opus-4-7", ...older, tier: 5, minCacheTokens: 2048, price: opus },
  { id: "claude-sonnet-5", ...older, tier: 6, minCacheTokens: 1024, price: rates(2, 0.2, 10) },
  {
    id: "claude-haiku-5-5",
    ...optionalThinking,
    tier: 6,
    checksThinking: true,
    needsNudge: true,
    minCacheTokens: 512,
    price: { ...rates(0.1, 0.01, 0.5), longContext: { ...rates(0.5, 0.05, 2.5), aboveTokens: 100_000 } },
  },
  { id: "claude-opus-4-6", ...budgeted, tier: 7, minCacheTokens: 4096, price: opus },
  { id: "claude-sonnet-4-6", ...budgeted, tier: 8, minCacheTokens: 1024, price: rates(3, 0.3, 15) },
  {
    id: "claude-haiku-4-5",
    ...older,
    tier: 9,
    advice: "never",
    thinkingTypes: ["enabled", "disabled"],
    clearsThinking: true,
    needsNudge: true,
    contextTokens: 200_000,
    maxOutputTokens: 64_000,
    minCacheTokens: 4096,
    price: rates(1, 0.1, 5),
  },
];

/** Short names that people type for the newest model of a family whose pairs are published. */
export const MODEL_ALIASES: Readonly<Record<string, string>> = {
  fable: "claude-fable-5-2",
  opus: "claude-opus-5-5",
  sonnet: "claude-sonnet-5-5",
  haiku: "claude-haiku-5-5",
};

const byId = new Map(MODELS.map((model) => [model.id, model]));

/** Finds a model by its API id, dated or not, or by its Bedrock or Vertex id. */
export function findModel(id: string): ModelInfo | undefined {
  return byId.get(id) ?? byId.get(bareId(id));
}

/** An id without what a cloud or a date adds: us.anthropic.claude-haiku-4-5-20251001-v1:0, claude-haiku-4-5@20251001. */
export function bareId(id: string): string {
  return String(id)
    .replace(/^.*(?:anthropic\.|\/)/, "")
    .replace(/(?:[-@]\d{8})?(?:-v\d+(?::\d+)?)?$/, "");
}

/** Whether the published pairs rule this one out. False when they do not cover it. */
export function isKnownBadPair(executor: string, advisor: string): boolean {
  const info = findModel(advisor);
  if (info?.advice === "never") return true;
  return (info?.tier ?? 0) > (findModel(executor)?.tier ?? Number.POSITIVE_INFINITY);
}

/** The advisors with a published tier that an executor is not known to refuse, strongest first. */
export function validAdvisors(executor: string): string[] {
  return MODELS.filter(({ id, tier }) => tier && !isKnownBadPair(executor, id)).map(({ id }) => id);
}
