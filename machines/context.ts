import type { MessageCreateParamsBase } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Outcome, Quirk, RequestInfo } from "../src/history/entries.ts";
import type { History } from "../src/history/history.ts";
import { lastOf } from "../src/history/log.ts";
import type { Message } from "../src/protocol/blocks.ts";
import type { Failure } from "../src/protocol/failures.ts";
import type { Discard, Emitted, TurnError } from "./events.ts";
import type { Settings } from "./settings.ts";

export interface PlannedRequest {
  info: RequestInfo;
  /** All of the request but its messages and `stream`. */
  params: Omit<MessageCreateParamsBase, "messages" | "stream">;
  messages: Message[];
  /** With threads: what must stay the same for the next request to continue this one. */
  threadKey?: string;
  /** For a continuation: how long its prompt is at least, if that is known. */
  threadTokens?: number;
}

export interface MachineInput {
  settings: Settings;
  /** What to go on from. */
  history: History;
  /** How many entries a store holds already. Without it nothing is saved. */
  saved?: number;
}

export interface Journal {
  /** How many entries are in the store, and how many must be before the turn goes on. */
  saved: number;
  due: number;
  /** Why the last save failed. The next command tries again. */
  error: TurnError | null;
}

/** Plain JSON. Only `history` has to outlive the process. */
export interface Context {
  settings: Settings;
  /** An update that waits until no call is open. */
  staged: { settings: Settings; resetsAdvisor: boolean } | null;
  history: History;
  /** The time of the latest event. */
  now: number;
  journal: Journal | null;
  /** The server's thread: its last response, and the view that it stands for. */
  thread: { id: string; key: string; length: number; edits: number; tokens: number; at: number } | null;
  /** Threads lost in a row. */
  threadsLost: number;
  /** Calls that are recorded as started, but whose turn stopped before they ran. */
  unrun: string[];

  request: PlannedRequest | null;
  /** A guess at what the endpoint refuses, and what follows from it. It is kept only if the request is accepted. */
  trial: { quirk: Quirk; cause: Failure; history: History | null; events: Emitted[] } | null;
  /** The failure that the turn is recovering from. */
  failure: Failure | null;
  discard: Discard | null;
  /** The calls that are running now. */
  running: string[];
  /** Requests since the last command, pauses in a row, failed attempts in a row, and consults asked again. */
  counts: { steps: number; pauses: number; attempts: number; consultRetries: number };
  /** Whether the caller has aborted. */
  isAborted: boolean;
  /** Set once it is known how the turn ends. */
  outcome: Outcome | null;
  error: TurnError | null;
}

/** The part of the context that every command starts afresh. */
export const FRESH_RUN = {
  request: null,
  trial: null,
  failure: null,
  discard: null,
  running: [],
  counts: { steps: 0, pauses: 0, attempts: 0, consultRetries: 0 },
  isAborted: false,
  outcome: null,
  error: null,
} satisfies Partial<Context>;

export function initialContext({ settings, history, saved }: MachineInput): Context {
  return {
    settings,
    staged: null,
    history,
    now: lastOf(history.transcript)?.at ?? 0,
    journal: saved === undefined ? null : { saved, due: saved, error: null },
    thread: null,
    threadsLost: 0,
    unrun: [],
    ...FRESH_RUN,
  };
}
