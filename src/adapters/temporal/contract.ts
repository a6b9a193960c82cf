/** All that passes through Temporal. It is loaded into the workflow sandbox, so it imports types alone. */
import type { ConversationState } from "../../../machines/conversation.ts";

export const WORKFLOW_TYPE = "conversationWorkflow";
export const COMMAND_UPDATE = "command";
export const ABORT_SIGNAL = "abort";
export const PROGRESS_SIGNAL = "progress";
export const STATE_QUERY = "state";

export interface WorkflowSettings {
  /** Milliseconds without a heartbeat after which another worker takes the turn over. Default: 30,000. */
  heartbeatTimeoutMs?: number;
  /** Attempts at a command whose worker dies or whose store fails. Default: 10. */
  maxAttempts?: number;
  /** Commands after which the workflow continues as new, unless Temporal suggests it sooner. Default: 100. */
  commandsPerRun?: number;
}

export interface Progress extends ConversationState {
  /** The conversation's spend. Null if some part has no known price. */
  costUsd: number | null;
}

export interface WorkflowState {
  /** Commands that have not finished, the one under way included. */
  pending: number;
  /** What a worker last reported. Null before the first report. */
  progress: Progress | null;
}

/** What one run hands to the next. */
export interface Handover {
  references: string[];
  progress: Progress | null;
}

/** `moved` means that the command waits in the next run, where the same update finds it. */
export type Receipt = "done" | "aborted" | "moved";

export interface ConversationActivities {
  /** Carries out the command stored under `reference`, and stores its reply there. It is safe to repeat. */
  runConversationCommand(reference: string): Promise<Progress | null>;
}
