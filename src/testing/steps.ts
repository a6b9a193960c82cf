import type { FailureOptions } from "./api-failure.ts";
import type { Block } from "./wire.ts";

export interface ConsultOptions {
  /** Fail with this `error_code`, such as `"overloaded"`. Unknown codes are sent as they are. */
  error?: string;
  /** Send only the call. Its result opens the response to the next request that still holds the call. */
  pending?: boolean;
  /** Send the call without a result, and go on. */
  unanswered?: boolean;
  /** How long the advisor thinks, in milliseconds. Default 0. */
  delayMs?: number;
  /** Cut the advice off at the tool's `max_tokens`. */
  truncated?: boolean;
  /** The advisor's billed output. Default: what is typical for the tool's `max_tokens`. */
  outputTokens?: number;
}

export type BreakKind = "end" | "reset" | "error" | "silence" | "nonsense";
export type Nonsense = "invalid-json" | "unopened-block" | "second-start";

export interface BreakOptions {
  /** Break after this many events, pings apart. Default: after the blocks of the steps before it. */
  afterEvents?: number;
  /** For `"error"`: the event's `error.type`. Default `"overloaded_error"`. */
  errorType?: string;
  /** For `"nonsense"`: which kind. Default: drawn from the seed. */
  nonsense?: Nonsense;
}

export type ConsultStep = { kind: "consult"; text: string } & ConsultOptions;
export type BreakStep = { kind: "break"; how: BreakKind } & BreakOptions;
export type StopStep = { kind: "stop"; reason: string; details?: Record<string, unknown> };
export type FailStep = { kind: "fail"; status: number | "connection" } & FailureOptions;
export type SearchStep = { kind: "search"; query: string; pending?: boolean };

/** A step that adds blocks to a response. */
export type ContentStep =
  | { kind: "say"; text: string }
  | { kind: "think"; text: string; redacted?: boolean }
  | { kind: "callTool"; name: string; input: Record<string, unknown>; cut?: boolean }
  | { kind: "block"; block: Block }
  | ConsultStep
  | SearchStep;

export type Step = ContentStep | StopStep | FailStep | BreakStep;

/** A text block. */
export function say(text: string): Step {
  return { kind: "say", text };
}

/** A thinking block, signed against its prefix. Skipped when the request turns thinking off. */
export function think(text = "", options: { redacted?: boolean } = {}): Step {
  return { kind: "think", text, ...options };
}

/** A call of the advisor and its result. Skipped when the request offers no advisor. */
export function consult(text = "Take the simplest approach.", options: ConsultOptions = {}): ConsultStep {
  return { kind: "consult", text, ...options };
}

/** A web search and its result, counted in `usage.server_tool_use`. `pending` is as for `consult`. */
export function searchWeb(query: string, options: { pending?: boolean } = {}): Step {
  return { kind: "search", query, ...options };
}

/** A client tool call. Neighbours run in parallel. `cut` stops at `max_tokens` halfway through the input. */
export function callTool(
  name: string,
  input: Record<string, unknown> = {},
  options: { cut?: boolean } = {},
): Step {
  return { kind: "callTool", name, input, ...options };
}

/** Any block, sent as it is. Its type and fields are accepted from then on. */
export function block<Raw extends { type: string }>(raw: Raw): Step {
  return { kind: "block", block: JSON.parse(JSON.stringify(raw)) };
}

/** Ends the response with `pause_turn`. */
export function pause(): Step {
  return stop("pause_turn");
}

/** Ends the response. `details` become its `stop_details`, but for a `stop_sequence` field. */
export function stop(reason = "end_turn", details?: Record<string, unknown>): Step {
  return { kind: "stop", reason, details };
}

/** Fails one request with an HTTP status, or before any answer. */
export function fail(status: number | "connection", options: FailureOptions = {}): Step {
  return { kind: "fail", status, ...options };
}

/** Breaks the response made of the steps before it. The steps after it serve the retry. */
export function breakStream(how: BreakKind = "end", options: BreakOptions = {}): Step {
  return { kind: "break", how, ...options };
}
