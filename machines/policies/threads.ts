/** Message threads. The view stays the truth: whenever a thread is in doubt, a new one is made from it. */
import { lengthOf } from "../../src/history/log.ts";
import { messagesOf } from "../../src/history/view.ts";
import { isServerCall, isServerResult } from "../../src/protocol/blocks.ts";
import type { Received } from "../../src/protocol/fold.ts";
import { findModel } from "../../src/protocol/models.ts";
import { contextTokensOf } from "../../src/protocol/pricing.ts";
import type { Context, PlannedRequest } from "../context.ts";
import { repairEvent, type Step } from "../step.ts";

const THREADS_BETA = "message-threads-2026-08-12";
const EXPIRY_MS = 5 * 60_000;
const SHRUNK = 0.9;

/** Adds the messages to a request: all of them, or what its thread lacks. */
export function withMessages(
  context: Context,
  { info, params }: Omit<PlannedRequest, "messages">,
): PlannedRequest {
  const { settings, history, thread, now } = context;
  if (!settings.thread || history.quirks.includes("refuses_threads")) {
    return { info, params, messages: messagesOf(history.view) };
  }
  const { system: _, tools: __, ...rest } = params;
  const betas = [...new Set(params.betas).add(THREADS_BETA)];
  const threadKey = `${history.setup?.prefix} ${JSON.stringify({ ...rest, container: undefined })}`;
  if (thread?.key === threadKey && thread.edits === history.edits && now - thread.at < EXPIRY_MS) {
    return {
      info,
      params: { ...rest, betas, thread: { type: "continue", previous_message_id: thread.id } },
      messages: messagesOf(history.view, thread.length),
      threadKey,
      threadTokens: thread.tokens,
    };
  }
  return {
    info,
    params: { ...params, betas, thread: { type: "create" } },
    messages: messagesOf(history.view),
    threadKey,
  };
}

export function isContinuation({ request }: Context): boolean {
  return request?.params.thread?.type === "continue";
}

/**
 * An endpoint that drops the `thread` field answers the new messages alone. A prompt that has shrunk
 * gives that away, unless something may have cleared part of it.
 */
export function wasThreadIgnored({ request, settings }: Context, { usage }: Received): boolean {
  if (!request?.threadTokens || !usage) return false;
  const mayShrink = request.params.context_management || findModel(settings.model)?.clearsThinking;
  // A step of a programmatic tool call reports no prompt at all.
  const tokens = contextTokensOf(usage) || Infinity;
  return !mayShrink && tokens < request.threadTokens * SHRUNK;
}

/** The size of a response's prompt, or zero if all that it reports is the sum over the server's loop. */
function promptSize({ usage, content }: Received): number {
  const isSum =
    !usage?.iterations?.length && content.some((block) => isServerCall(block) || isServerResult(block));
  return usage && !isSum ? contextTokensOf(usage) : 0;
}

/** A thread holds the response as it was sent, so it matches the view only if the view kept all of it. */
export function followThread(step: Step, message: Received, isKeptWhole: boolean): void {
  const { request, history, now } = step.context;
  const key = request?.threadKey;
  if (key === undefined) return;
  if (isContinuation(step.context)) step.set({ threadsLost: 0 });
  const canContinue =
    isKeptWhole && message.content.length > 0 && !message.content.some(({ type }) => type === "fallback");
  if (canContinue)
    step.set({
      thread: {
        id: message.id as string,
        key,
        length: lengthOf(history.view),
        edits: history.edits,
        tokens: promptSize(message),
        at: now,
      },
    });
}

/** After two losses in a row, the endpoint is taken not to keep threads. */
export function loseThread(step: Step): void {
  const threadsLost = step.context.threadsLost + 1;
  step.set({ threadsLost });
  if (threadsLost >= 2) step.learn("refuses_threads");
  else step.emit(repairEvent("thread_lost"));
}
