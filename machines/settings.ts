/** A conversation's options as the chart reads them: checked, with defaults filled in, and plain JSON. */
import type {
  BetaToolUnion,
  MessageCreateParamsBase,
} from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Ttl } from "../src/history/cache-markers.ts";
import type { ToolCall } from "../src/protocol/blocks.ts";
import type { Prices } from "../src/protocol/pricing.ts";

/** Request fields that have an option of their own, or that the library cannot honour. */
export type ReservedParam =
  | "model"
  | "messages"
  | "system"
  | "tools"
  | "max_tokens"
  | "stream"
  | "thread"
  | "cache_control"
  | "resumption"
  | "compaction"
  | "output_format";

export type Params = Omit<MessageCreateParamsBase, ReservedParam>;

export interface AdvisorSettings {
  /** The first choice, then the fallbacks. */
  models: string[];
  maxCalls: number | null;
  maxCallsPerTurn: number | null;
  maxTokens: number;
  caching: Ttl | null;
  onError: "continue" | "retry" | "fail";
  mode: "auto" | "server" | "client";
  guidance: { timing: boolean; nudge: boolean; maxWords: number | null };
}

/** `repeatable` may run again after an interruption; `manual` is answered by the caller. */
export type ToolMode = "run" | "repeatable" | "manual";

export interface Settings {
  model: string;
  maxTokens: number;
  system?: MessageCreateParamsBase["system"];
  /** Definitions only. */
  tools: BetaToolUnion[];
  /** By `toolKey`. */
  toolModes: Record<string, ToolMode>;
  /** Of `system` and `tools`, taken once so that no request has to. */
  digests: { system: string; tools: string };
  params: Params;
  advisor: AdvisorSettings | null;
  cache: Ttl | null;
  thread: boolean;
  prices: Prices;
  budgetUsd: number | null;
  maxSteps: number;
  maxResumes: number;
  retry: { maxAttempts: number; baseDelayMs: number };
  idleTimeoutMs: number;
  /** False where a host owns the history, and would never learn of a message that we added. */
  addsMessages: boolean;
  /** Set where text and thinking stream on to a host, which cannot be told to discard them. */
  outputIsFinal?: boolean;
}

/** A toolset's members are called by family, since a custom tool may share their bare names. */
export function toolKey({ name, toolset_name: family }: Pick<ToolCall, "name" | "toolset_name">): string {
  return family ? `toolset:${family}` : name;
}
