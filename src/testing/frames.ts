/** What goes over the wire and when, as plain data. Nothing here waits. */
import { ApiFailure } from "./api-failure.ts";
import { formatEvent, type StreamEvent } from "./events.ts";
import type { BreakKind, Nonsense } from "./steps.ts";
import type { Part } from "./usage.ts";

/** Text to send, a wait (which may be endless), or the end of the body. */
export type Frame = string | { waitMs: number } | { end: "close" | "reset" };

export interface Reply {
  status: number;
  headers: Record<string, string>;
  frames: Iterable<Frame>;
  /** Called if the client leaves before the last frame. */
  onAbandon?(): void;
}

/** A break with nothing left to chance. */
export interface Break {
  how: BreakKind;
  afterEvents: number;
  errorType: string;
  nonsense: Nonsense;
}

export interface Pacing {
  /** The wait before each event, in milliseconds. Default 0. */
  eventDelayMs?: number;
  /** The time between pings during a consult. Default: a tenth of its `delayMs`, and at most 30 s. */
  pingIntervalMs?: number;
}

const PING = formatEvent({ type: "ping" });

export function errorReply({ status, headers, error }: ApiFailure, requestId: string): Reply {
  return {
    status,
    headers: { "content-type": "application/json", "request-id": requestId, ...headers },
    frames: [JSON.stringify({ type: "error", error, request_id: requestId }), { end: "close" }],
  };
}

/** The waits, and the pings between them, that come before an event. */
export function* leadIn(event: StreamEvent, parts: readonly Part[], pacing: Pacing): Generator<Frame> {
  if (pacing.eventDelayMs) yield { waitMs: pacing.eventDelayMs };
  if (event.type !== "content_block_start") return;
  const delayMs = parts[event.index ?? 0]?.delayMs ?? 0;
  const interval = Math.max(1, pacing.pingIntervalMs ?? Math.min(30_000, delayMs / 10));
  for (let left = delayMs; left > 0; left -= interval) {
    yield { waitMs: Math.min(left, interval) };
    if (left > interval) yield PING;
  }
}

/** How a broken stream ends. `start` is its `message_start`. */
export function* breakOff(
  { how, afterEvents, errorType, nonsense }: Break,
  start: StreamEvent,
): Generator<Frame> {
  if (how === "error") yield formatEvent({ type: "error", error: breakFailure(errorType).error });
  if (how === "nonsense") {
    if (afterEvents === 0) yield formatEvent(start);
    yield nonsenseText(nonsense, start);
    // A client that overlooks the nonsense takes the response for complete.
    yield formatEvent({ type: "message_stop" });
  }
  yield lastFrame(how);
}

export function breakFailure(type: string): ApiFailure {
  return new ApiFailure(type === "overloaded_error" ? 529 : 500, { type });
}

export function lastFrame(how?: BreakKind): Frame {
  if (how === "silence") return { waitMs: Number.POSITIVE_INFINITY };
  return { end: how === "reset" ? "reset" : "close" };
}

function nonsenseText(nonsense: Nonsense, start: StreamEvent): string {
  switch (nonsense) {
    case "invalid-json":
      return 'event: content_block_delta\ndata: {"type":"content_block_delta","index":\n\n';
    case "unopened-block":
      return formatEvent({
        type: "content_block_delta",
        index: 9999,
        delta: { type: "text_delta", text: "?" },
      });
    case "second-start":
      return formatEvent(start);
  }
}
