/** Tells Temporal that an attempt is alive, and its workflow how the turn stands. */
import type { Context } from "@temporalio/activity";
import type { Conversation } from "../../runtime/conversation.ts";
import { PROGRESS_SIGNAL, type Progress } from "./contract.ts";

const BEAT_MS = 200;
/** Each report adds to the workflow's history, so the gaps grow: a turn of a day makes about 450. */
const GAP_GROWTH = 1.02;

export function progressOf({ state, usage }: Conversation): Progress {
  return { ...state, costUsd: usage.costUsd };
}

/** Beats by the clock, since a consult or a tool may be silent for minutes. Returns the function that stops it. */
export function startPulse(context: Context, reference: string, look: () => Progress | null): () => void {
  let reported = "null";
  let gapMs = BEAT_MS;
  let nextAt = 0;
  const timer = setInterval(() => {
    const progress = look();
    context.heartbeat(progress);
    const workflowId = context.info.workflowExecution?.workflowId;
    if (!workflowId || JSON.stringify(progress) === reported || Date.now() < nextAt) return;
    reported = JSON.stringify(progress);
    nextAt = Date.now() + gapMs;
    gapMs *= GAP_GROWTH;
    context.client.workflow
      .getHandle(workflowId)
      .signal(PROGRESS_SIGNAL, reference, progress)
      .catch((error: unknown) => context.log.warn("The turn's progress could not be reported.", { error }));
  }, BEAT_MS);
  return () => clearInterval(timer);
}
