export { type ActivityOptions, createActivities } from "./activities.ts";
export {
  connectConversation,
  type TemporalConversation,
  type TemporalConversationOptions,
} from "./client.ts";
export type { ConversationActivities, Progress, WorkflowSettings, WorkflowState } from "./contract.ts";
