export type { ConversationState } from "../machines/conversation.ts";
export type { Discard, TurnResult } from "../machines/events.ts";
export type { Params } from "../machines/settings.ts";
export type { EditReason, Entry, Limit, Outcome, Quirk, TurnStatus } from "./history/entries.ts";
export type { Change, Finding } from "./history/findings.ts";
export type { Input } from "./history/input.ts";
export { type AdvisorRequest, removeAdvisor } from "./history/remove-advisor.ts";
export { checkHistory, type Repair, repairHistory } from "./history/repair.ts";
export type { Block, Message, ToolCall, ToolResult } from "./protocol/blocks.ts";
export type { Consult } from "./protocol/consult.ts";
export { ConversationError, type ErrorCode } from "./protocol/errors.ts";
export type { FailureKind } from "./protocol/failures.ts";
export {
  findModel,
  type ModelInfo,
  PRICES_DATED,
  type Price,
  type Rates,
  validAdvisors,
} from "./protocol/models.ts";
export type { Prices, ReportedUsage } from "./protocol/pricing.ts";
export type { Charge, Role, Spend, Usage } from "./protocol/usage.ts";
export { type Conversation, createConversation } from "./runtime/conversation.ts";
export type { ConversationEvent, EventType, Listener } from "./runtime/listeners.ts";
export { conversationLogic, sendEvent } from "./runtime/logic.ts";
export { type OpenOptions, openConversation, type Store } from "./runtime/open.ts";
export type {
  AdvisorOptions,
  ConversationOptions,
  Guidance,
  SendOptions,
  Tool,
  TurnOptions,
  UpdateOptions,
} from "./runtime/options.ts";
export { priceUsage } from "./runtime/price-usage.ts";
export type { Delta } from "./runtime/request-effect.ts";
export type { ToolAnswer } from "./runtime/tool-answers.ts";
export type { Client } from "./runtime/transport.ts";
