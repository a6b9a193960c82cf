/** R19: taking something off the end of a history can leave it ending in a reply, which current models refuse. */
import { blocksOf, isServerCall, isServerResult, type Message } from "../protocol/blocks.ts";
import { CONTINUE_MESSAGE } from "./input.ts";

/** The last message that the API counts. It passes over empty system messages and an empty final reply. */
export function lastSpoken(messages: readonly Message[]): Message | undefined {
  return messages.findLast((message) => message.role === "user" || blocksOf(message).length > 0);
}

/** Whether a valid history ends in a reply that has no pending call to go on with. */
export function endsInPrefill(messages: readonly Message[]): boolean {
  const blocks = messages.flatMap(blocksOf);
  const hasPendingCall = blocks.filter(isServerCall).length > blocks.filter(isServerResult).length;
  return lastSpoken(messages)?.role === "assistant" && !hasPendingCall;
}

/** An empty final reply gives way, since it would no longer be final (R12). */
export function withContinuation(messages: readonly Message[]): Message[] {
  const kept = messages.filter((message) => message.role === "system" || blocksOf(message).length > 0);
  return [...kept, { ...CONTINUE_MESSAGE }];
}
