/**
 * The effects that the chart needs, as contracts. Each is a callback actor that answers with the
 * reports named here, and is supplied with `machine.provide({ actors })`.
 */
import { type CallbackActorLogic, type EventObject, fromCallback } from "xstate";
import type { Entry } from "../src/history/entries.ts";
import type { ToolCall } from "../src/protocol/blocks.ts";
import type { Failure } from "../src/protocol/failures.ts";
import type { PlannedRequest } from "./context.ts";

export interface RequestOrder {
  type: "send";
  request: PlannedRequest;
  idleTimeoutMs: number;
  /** Whether the chart needs `response.started`. */
  reportsStart: boolean;
}

/**
 * On `stop` the request ends at once, with `response.failed`, this failure and whatever had arrived.
 * With `ifUnsent`, one that has left already goes on.
 */
export type RequestCommand = RequestOrder | { type: "stop"; failure: Failure; ifUnsent?: true };

export type ToolsCommand = { type: "run"; calls: ToolCall[] } | { type: "abort" };

export interface WaitInput {
  minMs: number;
  maxMs: number;
}

export interface SaveInput {
  entries: Entry[];
  /** The length of the transcript once they are saved. */
  length: number;
}

export type Effects = {
  /** Lives as long as the chart, and sends one request at a time. Reports `response.*` and `consult.*`. */
  request: CallbackActorLogic<RequestCommand>;
  /** Lives as long as the chart, so a result that comes after an abort still arrives. Reports `effects.started` and `tool.returned`. */
  tools: CallbackActorLogic<ToolsCommand>;
  /** Reports `waited` after a random time in the range. An `after` timer would not survive a restored snapshot. */
  wait: CallbackActorLogic<EventObject, WaitInput>;
  /** Appends one record. Reports `saved` or `save.failed`. Used only if the input has `saved`. */
  save: CallbackActorLogic<EventObject, SaveInput>;
};

function missing<Event extends EventObject, Input>(name: keyof Effects): CallbackActorLogic<Event, Input> {
  return fromCallback<Event, Input>(() => {
    throw new Error(
      `The "${name}" effect is missing. Use conversationLogic(), or supply it with machine.provide().`,
    );
  });
}

export const missingEffects: Effects = {
  request: missing("request"),
  tools: missing("tools"),
  wait: missing("wait"),
  save: missing("save"),
};
