/** Makes a command take effect once, however many attempts it gets. */
import type { TurnResult } from "../../../machines/events.ts";
import type { Message } from "../../protocol/blocks.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import type { Claim, Command } from "./parcel.ts";

function inputsOf({ transcript }: Conversation): Message[] {
  return transcript.flatMap((entry) => (entry.type === "input" ? entry.message : []));
}

export function claimOf(conversation: Conversation): Claim {
  return { turns: inputsOf(conversation).length, openCalls: conversation.toolCalls.map(({ id }) => id) };
}

/** Gives the command if the journal does not hold it yet, and otherwise resumes what it began. */
export function carryOut(
  conversation: Conversation,
  command: Command,
  claim: Claim,
  signal: AbortSignal,
): Promise<TurnResult> {
  if (command.type === "send") {
    const since = inputsOf(conversation).slice(claim.turns);
    const isStored = since.some(({ content }) => JSON.stringify(content) === JSON.stringify(command.input));
    if (!isStored) return conversation.send(command.input, { consult: command.consult, signal });
  } else if (command.type === "submit") {
    const { openCalls } = claimOf(conversation);
    const isStored = claim.openCalls.some((id) => !openCalls.includes(id));
    if (!isStored) return conversation.submitToolResults(command.results, { signal });
  }
  return conversation.resume({ signal });
}
