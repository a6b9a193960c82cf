import type { BetaUsage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { InputBill } from "./cache.ts";
import { type Block, isThinking, type WireRequest } from "./wire.ts";

/** One call of a model within a response. */
export interface Iteration {
  type: "message" | "advisor_message" | "compaction";
  model?: string;
  input: InputBill;
  /** Output that no block accounts for. */
  output: number;
  /** How many blocks are complete when it starts. */
  after: number;
}

/** One block of a response, with what it takes to stream and bill it. */
export interface Part {
  block: Block;
  /** The executor call that wrote it, and the output tokens it took. */
  author?: Iteration;
  tokens: number;
  /** How many of the response's steps are done with once it has arrived. */
  steps: number;
  delayMs?: number;
  /** The input as streamed, if it was cut off. */
  cutJson?: string;
}

/** How far a response got: the blocks begun, and those finished. */
export interface Progress {
  begun: number;
  finished: number;
}

/** The usage of a response that got as far as `progress`. */
export function usageOf(
  request: WireRequest,
  { iterations, parts }: { iterations: readonly Iteration[]; parts: readonly Part[] },
  { begun, finished }: Progress,
): BetaUsage {
  const written = parts.slice(0, begun);
  const entries = iterations
    .filter(({ after }) => after <= finished)
    .map((iteration) => entryOf(iteration, sumTokens(written.filter(({ author }) => author === iteration))));
  const own = entries.filter(({ type }) => type === "message");
  const total = (field: keyof Entry & `${string}_tokens`) =>
    own.reduce((sum, entry) => sum + entry[field], 0);
  const searches = written.filter(({ block }) => block.type === "web_search_tool_result").length;
  const itemised = entries.length !== 1 || own.length !== 1 || request.tools?.some(({ model }) => model);
  return {
    input_tokens: total("input_tokens"),
    cache_creation_input_tokens: total("cache_creation_input_tokens"),
    cache_read_input_tokens: total("cache_read_input_tokens"),
    // The API leaves this split at the value of the first iteration.
    cache_creation: own[0]?.cache_creation ?? null,
    output_tokens: total("output_tokens"),
    output_tokens_details: { thinking_tokens: sumTokens(written.filter(({ block }) => isThinking(block))) },
    server_tool_use: { web_search_requests: searches, web_fetch_requests: 0 },
    service_tier: "standard",
    inference_geo: request.inference_geo === "us" ? "us" : "global",
    speed: request.speed === "fast" ? "fast" : null,
    fallback_credit: null,
    iterations: itemised ? (entries as BetaUsage["iterations"]) : null,
  };
}

interface Entry extends Pick<BetaUsage, "cache_creation" | "input_tokens" | "output_tokens"> {
  type: Iteration["type"];
  model?: string;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
}

function entryOf({ type, model, input, output }: Iteration, blockTokens: number): Entry {
  return {
    type,
    ...(model && { model }),
    input_tokens: input.uncached,
    output_tokens: output + blockTokens,
    cache_read_input_tokens: input.read,
    cache_creation_input_tokens: input.written5m + input.written1h,
    cache_creation: {
      ephemeral_5m_input_tokens: input.written5m,
      ephemeral_1h_input_tokens: input.written1h,
    },
  };
}

function sumTokens(parts: readonly Part[]): number {
  return parts.reduce((sum, { tokens }) => sum + tokens, 0);
}
