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
