import type { BetaRunnableTool } from "@anthropic-ai/sdk/lib/tools/BetaRunnableTool";
import type { BetaRunnableToolset } from "@anthropic-ai/sdk/lib/tools/BetaRunnableToolset";
import type { BetaToolUnion } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { InspectionEvent, Observer } from "xstate";
import type { Params, Settings } from "../../machines/settings.ts";
import type { Message } from "../protocol/blocks.ts";
import type { Prices } from "../protocol/pricing.ts";
import type { Client } from "./transport.ts";

/** One of the SDK's runnable tools or toolsets, a server tool, or a definition whose calls you answer yourself. */
export type Tool = BetaRunnableTool | BetaRunnableToolset | BetaToolUnion;

export interface Guidance {
  /** Tells the executor, in the system prompt, when to consult on a coding task. */
  timing?: boolean;
  /** Reminds an executor that has not consulted after its first tool calls. */
  nudge?: boolean;
  /** Asks the advisor to stay under this many words. */
  maxWords?: number;
}

export interface AdvisorOptions {
  model: string;
  /** Successful consults per conversation. Default: no limit. */
  maxCalls?: number;
  /** Successful consults per `send`. Default: no limit. */
  maxCallsPerTurn?: number;
  /** Output per consult, thinking included. At least 1024. Default: 2048. */
  maxTokens?: number;
  /** The advisor's own prompt cache, which pays from about three consults. `true` is `"5m"`. Default: off. */
  caching?: boolean | "5m" | "1h" | { type: "ephemeral"; ttl?: "5m" | "1h" };
  /** Models to move to, in order, when the advisor keeps failing. */
  fallbacks?: readonly string[];
  /** After a failed consult: go on without advice (the default), ask again, or fail the turn. */
  onError?: "continue" | "retry" | "fail";
  /** Where the advisor runs. The default, `auto`, is `server` until the endpoint refuses that. */
  mode?: "auto" | "server" | "client";
  /** `true` is timing advice, 100 words, and the nudge on executors that it helps. Default: none. */
  guidance?: boolean | Guidance;
}

/** The options that shape requests and turns. */
export interface TurnOptions {
  /** The executor. */
  model: string;
  system?: Settings["system"];
  tools?: readonly Tool[];
  /** Names of tools that may run again if they were interrupted. Default: none. */
  repeatableTools?: readonly string[];
  /** Output per executor call. Default: 32,000, or the model's limit if lower. */
  maxTokens?: number;
  /** Other request fields, passed through. */
  params?: Params;
  advisor?: AdvisorOptions | false;
  /** Executor requests per `send` or `resume`. A retry of the same request is not counted. Default: 200. */
  maxSteps?: number;
  /** Pauses in a row that are resumed. Default: 10. */
  maxResumes?: number;
  /** US dollars per conversation. No request starts once they are spent. Default: no limit. */
  budgetUsd?: number;
  /** Attempts per request (default 5), and the first backoff in milliseconds (default 500), which doubles. */
  retry?: { maxAttempts?: number; baseDelayMs?: number };
  /** Milliseconds of silence after which a request counts as broken. Pings are life. Default: 120,000. */
  idleTimeoutMs?: number;
  /** The executor's prompt cache. Default: `true`, which is `"5m"`. */
  cache?: boolean | "5m" | "1h";
  /** Sends only new messages, while the server keeps the rest for up to an hour. Default: `false`. */
  thread?: boolean;
  prices?: Prices;
}

export interface ConversationOptions extends TurnOptions {
  /** Any of the SDK's clients. It does auth, base URL, middleware and tracing; retries are ours. */
  client: Client;
  /** Earlier history to go on from. It is copied, checked and repaired. */
  messages?: readonly Message[];
  /** XState's inspector hook. */
  inspect?: Observer<InspectionEvent> | ((event: InspectionEvent) => void);
}

/** `advisor` and `params` are merged into what is set, one level deep. `undefined` restores a default. */
export interface UpdateOptions extends Partial<Omit<TurnOptions, "advisor">> {
  advisor?: Partial<AdvisorOptions> | false;
}

export interface SendOptions {
  signal?: AbortSignal;
  /** Forces one consult where the model allows it, and asks for one where it does not. */
  consult?: boolean;
}
