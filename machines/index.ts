export type { History } from "../src/history/history.ts";
export type { Advice } from "../src/protocol/consult.ts";
export type { Complaint, Failure } from "../src/protocol/failures.ts";
export type { Folded, Received } from "../src/protocol/fold.ts";
export type { Context, Journal, MachineInput, PlannedRequest } from "./context.ts";
export {
  type ConversationMachine,
  type ConversationSnapshot,
  type ConversationState,
  conversationMachine,
  stateOf,
} from "./conversation.ts";
export type { Effects, RequestCommand, RequestOrder, SaveInput, ToolsCommand, WaitInput } from "./effects.ts";
export type { Command, Emitted, MachineEvent, Report, TurnError } from "./events.ts";
export type { Standing } from "./policies/advisor-choice.ts";
export type { AdvisorSettings, Settings, ToolMode } from "./settings.ts";
export type { TurnState } from "./setup.ts";
