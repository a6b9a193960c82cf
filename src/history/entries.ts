/**
 * The entries of a transcript. They are also the stored format (`docs/journal.md`).
 *
 * An entry records what was decided, never a question: which blocks were kept, which were hidden,
 * what was charged. Reading one therefore takes no policy, and a later release with other policies
 * or prices rebuilds the same conversation. No entry holds options or an error's text, where
 * credentials could be.
 */
import type { Block, Message, ToolResult } from "../protocol/blocks.ts";
import type { Consult } from "../protocol/consult.ts";
import type { ErrorCode } from "../protocol/errors.ts";
import type { FailureKind } from "../protocol/failures.ts";
import type { Folded, Received } from "../protocol/fold.ts";
import type { Charge, Role } from "../protocol/usage.ts";
import type { Change } from "./findings.ts";
import type { BlockEdit } from "./removal.ts";

export type TurnStatus =
  "completed" | "truncated" | "refused" | "aborted" | "limit_reached" | "awaiting_tools";

export type Limit = "budgetUsd" | "maxSteps" | "maxResumes";

export interface Outcome {
  status: TurnStatus | "failed";
  /** Set when nothing is left for `resume` to do. */
  final?: true;
  stopReason?: string;
  stopDetails?: NonNullable<Received["stop_details"]>;
  limit?: Limit;
  code?: ErrorCode;
}

/** Something learned about the endpoint from a refusal, which holds for the rest of the conversation. */
export type Quirk =
  | "checks_thinking"
  | "refuses_block_binding"
  | "refuses_blank_text"
  | "refuses_trailing_result"
  | "refuses_blocks_without_tool"
  | "refuses_server_advisor"
  | "refuses_threads"
  | "refuses_automatic_cache";

export type EditReason =
  | "unanswered_call"
  | "orphaned_result"
  | "refused_input"
  | "rejected_input"
  | "blank_text"
  | "duplicate_id"
  | "ill_formed_text"
  | "invalid_thinking"
  | "invalid_advice"
  | "fallback_marker"
  | "advisor_removed"
  | "cache_breakpoints"
  | "system_message_moved";

export type NoteReason = "continue" | "ask" | "nudge" | "brevity" | "system_message_moved";

export interface RequestInfo {
  /** `advisor` for a client-side consult. */
  role: Role;
  model: string;
  /** The server-side advisor that was on offer. */
  advisor?: { model: string; maxTokens: number };
}

export interface ResponseFact extends Omit<Folded, "message"> {
  type: "response";
  role: Role;
  /** Null if nothing of a message arrived. */
  message: Received | null;
  /** Set if the request failed or its stream broke. */
  failure?: { kind: FailureKind; status?: number };
  /** The indices of the blocks that joined the view. Absent if all did. */
  kept?: number[];
  /** Set if the response asks to be sent back for more. */
  paused?: true;
  charges: Charge[];
  contextTokens?: number;
}

export type Fact =
  /** Earlier history, as repaired. `calls` of its consults succeeded, `turnCalls` in its last turn. */
  | { type: "import"; messages: Message[]; changes: Change[]; calls: number; turnCalls: number }
  /** The user's message, which starts a turn. */
  | { type: "input"; message: Message; consult?: true }
  /** A message that the library added. */
  | { type: "note"; reason: NoteReason; message: Message }
  /** Fingerprints of the caller's tools, and of all that precedes the messages, when they change. */
  | { type: "setup"; tools: string; prefix: string }
  | ({ type: "request" } & RequestInfo)
  /** The executor called the advisor. From here on the consult may cost money. */
  | { type: "consultStarted"; id: string; model: string }
  /** `blocks` is the response in flight, from the previous advice up to this one. */
  | { type: "consult"; consult: Consult; blocks?: Block[] }
  | ResponseFact
  | { type: "toolsStarted"; ids: string[] }
  | { type: "toolResult"; result: ToolResult }
  /** Positions count the view as it stood just before. */
  | { type: "edit"; reason: EditReason; edits: BlockEdit[]; unbindsThinking: boolean }
  | { type: "quirk"; quirk: Quirk }
  | { type: "containerLost" }
  | { type: "retry"; reason: FailureKind; attempt: number; delayMs: number }
  /** The advisor model changed. With `model` null, none is chosen. */
  | { type: "advisor"; model: string | null; reason: string; unusable: string[] }
  | { type: "cap"; calls: number }
  | { type: "end"; outcome: Outcome };

/** `at` is in milliseconds since 1970. */
export type Entry = Fact & { at: number };

/** The blocks of a response that joined the view. */
export function keptBlocksOf({ message, kept }: ResponseFact): Block[] {
  const content = message?.content ?? [];
  return kept ? kept.map((index) => content[index] as Block) : content;
}
