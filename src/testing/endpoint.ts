import { findModel, type ModelInfo } from "../protocol/models.ts";
import type { Block } from "./wire.ts";

/** The ways in which endpoints differ, or in which the API's behaviour is not known. */
export interface EndpointOptions {
  /** Whether history may end in a finished server result that no pause left there. Default true. */
  acceptsTrailingResult?: boolean;
  /** Whether history may hold advisor blocks when no advisor tool is declared. Default true. */
  acceptsBlocksWithoutTool?: boolean;
  /** `false` refuses the advisor's tool, header and blocks; `"ignores"` never consults. Default true. */
  knowsAdvisor?: boolean | "ignores";
  /** Whether a whitespace-only block is accepted beside other content. Default true. */
  acceptsBlankText?: boolean;
  /** Whether `thinking.block_binding` is known. Default true. */
  acceptsBlockBinding?: boolean;
  /** Whether signatures and redacted advice are verified. Turn off for real histories. Default true. */
  signatures?: boolean;
  /** The context window in tokens. Default: the model's. */
  contextLimit?: number;
  /** Behaviour by model id, laid over the model table. `false` makes the model a 404. */
  models?: Record<string, Partial<ModelInfo> | false>;
}

/** What a request is judged against. */
export interface Endpoint extends EndpointOptions {
  /** The betas sent, where they are known. If they are not, the request has whichever it needs. */
  betas?: readonly string[];
  hasBeta(beta: string): boolean;
  /** The `anthropic-version` of the request. Default: the current one. */
  version?: string;
  /** The fields of the raw blocks of this type that the script has sent. */
  emittedFields?(type: string): ReadonlySet<string> | undefined;
  /** Whether the script sent this very block raw, so that it carries no seal of ours. */
  emitted?(block: Block): boolean;
  /** Whether a response with this `Prompt.ending` was paused. */
  paused?(ending: string): boolean;
}

export type Behaviour = Omit<ModelInfo, "id" | "price" | "needsNudge">;

const UNLISTED: Behaviour = {
  advice: "redacted",
  checksThinking: false,
  forcesTools: true,
  systemMessages: true,
  thinkingTypes: ["adaptive", "enabled", "disabled", "between_tools"],
  clearsThinking: false,
  contextTokens: 1_000_000,
  maxOutputTokens: 128_000,
};

export function behaviourOf(model: string, { models }: EndpointOptions): Behaviour {
  return { ...(findModel(model) ?? UNLISTED), ...models?.[model] };
}
