/** What the chart is told, and what it tells. Events carry the time, since the chart has no clock. */
import type { EditReason, Limit, Quirk, TurnStatus } from "../src/history/entries.ts";
import type { Change } from "../src/history/findings.ts";
import type { Block, Message, ToolCall, ToolResult } from "../src/protocol/blocks.ts";
import type { Advice, Consult } from "../src/protocol/consult.ts";
import type { ErrorCode } from "../src/protocol/errors.ts";
import type { Failure, FailureKind } from "../src/protocol/failures.ts";
import type { Folded, Received } from "../src/protocol/fold.ts";
import type { Charge, Usage } from "../src/protocol/usage.ts";
import type { Settings } from "./settings.ts";

/** Why a turn failed. */
export interface TurnError {
  code: ErrorCode;
  message: string;
  failure?: Failure;
}

/** From the caller. What they carry becomes the chart's own, and is frozen. */
export type Command =
  | { type: "send"; message: Message; consult?: boolean }
  /** `pauses` is how many in a row count against `maxResumes` already. */
  | { type: "resume"; pauses?: number }
  | { type: "submit"; results: ToolResult[]; isAborted?: boolean }
  | { type: "abort"; error?: TurnError }
  | { type: "update"; settings: Settings; resetsAdvisor: boolean };

/** From the effects. */
export type Report =
  | { type: "response.started" }
  | { type: "consult.called"; id: string }
  /** The executor wrote on after its call, so the advisor runs in a later request. */
  | { type: "consult.deferred" }
  | { type: "consult.answered"; id: string; advice: Advice; blocks: Block[] }
  | { type: "response.completed"; folded: Folded }
  /** `reached` is false if the API turned the request away, or never saw it. */
  | { type: "response.failed"; failure: Failure; folded: Folded | null; reached: boolean }
  | { type: "tool.returned"; result: ToolResult }
  | { type: "waited" }
  | { type: "saved"; length: number }
  | { type: "save.failed"; error: TurnError }
  /** The effects have started, and know nothing of work that a restored snapshot had under way. */
  | { type: "effects.started" };

/** `at` is in milliseconds since 1970. Without it, no time has passed. `review` is the chart's own. */
export type MachineEvent = (Command | Report | { type: "review" }) & { at?: number };

export type EventOf<Type> = Extract<MachineEvent, { type: Type }>;

export interface TurnResult {
  status: TurnStatus;
  /** The text that the turn committed, over all of its responses. */
  text: string;
  consults: readonly Consult[];
  usage: Usage;
  /** The API's own reason, if a response ended the turn. */
  stopReason?: string;
  stopDetails?: NonNullable<Received["stop_details"]>;
  /** With `limit_reached`: the option whose bound was met. */
  limit?: Limit;
  /** With `awaiting_tools`: the calls to answer. Otherwise empty. */
  toolCalls: readonly ToolCall[];
}

/** The end of what `text` and `thinking` events have shown, which is not part of the conversation after all. */
export interface Discard {
  text: string;
  thinking: string;
}

export type Emitted =
  | { type: "consultStarted"; id: string; model: string }
  | { type: "consultFinished"; consult: Consult }
  | { type: "toolStarted"; call: ToolCall }
  | { type: "toolFinished"; call: ToolCall; result: ToolResult }
  /** A paused turn goes on. `count` is the number of pauses in a row. */
  | { type: "resume"; count: number }
  | ({ type: "discard" } & Discard)
  /** The wait is at most `delayMs`. `discard` repeats what the `discard` event just before it said. */
  | {
      type: "retry";
      reason: FailureKind;
      message: string;
      attempt: number;
      delayMs: number;
      discard: Discard;
    }
  | {
      type: "repair";
      reason: EditReason | Quirk | "imported" | "container_lost" | "thread_lost";
      message: string;
      changes?: readonly Change[];
    }
  /** `to` is null if no advisor is left. `reason` is the advisor's error code, or `cooled_down`. */
  | { type: "fallback"; from: string; to: string | null; reason: string }
  /** The endpoint has no advisor tool, so the library consults from the client side. */
  | { type: "mode"; mode: "client" }
  | { type: "cap"; calls: number }
  | { type: "usage"; charges: readonly Charge[]; turn: Usage; total: Usage }
  | { type: "turnEnded"; result: TurnResult }
  | { type: "turnFailed"; error: TurnError }
  /** A command came in a state that cannot take it. */
  | { type: "commandRejected"; command: string };
