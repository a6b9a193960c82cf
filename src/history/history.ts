import type { Block, ToolCall, ToolResult } from "../protocol/blocks.ts";
import type { Consult } from "../protocol/consult.ts";
import { NO_USAGE, type Usage } from "../protocol/usage.ts";
import type { Entry, NoteReason, Outcome, Quirk, RequestInfo } from "./entries.ts";
import type { Log } from "./log.ts";
import type { View } from "./view.ts";

export interface OpenCall {
  call: ToolCall;
  started: boolean;
  result: ToolResult | null;
}

export interface Turn {
  /** Where the turn's input stands in the view. */
  start: number;
  text: string;
  consults: Consult[];
  /** Successful consults. */
  calls: number;
  usage: Usage;
  /** Responses of which something joined the view. */
  responses: number;
  notes: NoteReason[];
  wantsConsult: boolean;
  /** Null while the turn runs, and after a crash. */
  end: Outcome | null;
}

export interface History {
  transcript: Log<Entry>;
  view: View;
  /** How many messages of the view the API has accepted. */
  accepted: number;
  /** Whether the view ends in a response that asked to be sent back. */
  paused: boolean;
  /** How many edits the view has had. */
  edits: number;
  /** The client calls of the last response, until all have a result. */
  openCalls: OpenCall[];
  /** The request that has no response yet, and its blocks up to the last advice. */
  inFlight: { request: RequestInfo; blocks: Block[] } | null;
  /** Consults that have started and not ended. One that waited for a later request is timed from that. */
  consulting: { id: string; model: string; since: number }[];
  turn: Turn;
  /** Successful consults, hidden ones included. */
  calls: number;
  /** What `calls` was when the cap was last reported. */
  cappedAt: number | null;
  usage: Usage;
  /** The model moved to, if any; those ruled out; and the errors in a row since. */
  advisor: { model: string | null; since: number; unusable: string[]; errors: string[] };
  quirks: Quirk[];
  setup: { tools: string; prefix: string } | null;
  /** Whether some thinking in the view no longer matches the prefix that it was signed against. */
  unboundThinking: boolean;
  container: string | null;
  /** When the executor's cache was last refreshed. */
  cachedAt: number;
}

export function newHistory(): History {
  return {
    transcript: [],
    view: [],
    accepted: 0,
    paused: false,
    edits: 0,
    openCalls: [],
    inFlight: null,
    consulting: [],
    turn: { ...newTurn(0), end: { status: "failed", final: true } },
    calls: 0,
    cappedAt: null,
    usage: NO_USAGE,
    advisor: { model: null, since: 0, unusable: [], errors: [] },
    quirks: [],
    setup: null,
    unboundThinking: false,
    container: null,
    cachedAt: 0,
  };
}

export function newTurn(start: number): Turn {
  return {
    start,
    text: "",
    consults: [],
    calls: 0,
    usage: NO_USAGE,
    responses: 0,
    notes: [],
    wantsConsult: false,
    end: null,
  };
}
