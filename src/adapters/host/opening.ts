/** Where the chart starts for one request of a host: the history, and the command that sets it going. */

import type { Command } from "../../../machines/events.ts";
import { replay } from "../../history/append.ts";
import type { History } from "../../history/history.ts";
import { importMessages } from "../../history/import.ts";
import { interruptedResult } from "../../history/input.ts";
import { regrow } from "../../history/regrow.ts";
import { blocksOf, isThinking, type Message } from "../../protocol/blocks.ts";
import { withClientConsults } from "./client-consults.ts";
import type { CarriedState } from "./state.ts";

const lastMessages = new WeakMap<object, Message[]>();

/** `owner` is an object of the host's that comes again with the conversation's next request. It only saves work. */
export function openingHistory(given: readonly Message[], state?: CarriedState, owner?: object): History {
  const messages = withClientConsults(given);
  const entry = importMessages(messages, regrow(messages, (owner && lastMessages.get(owner)) ?? []));
  if (owner) lastMessages.set(owner, entry.messages);
  const imported = replay([{ ...entry, at: Date.now() }]);
  // Consults that the host has trimmed away were paid for all the same.
  const history = { ...imported, ...state, calls: Math.max(imported.calls, state?.calls ?? 0) };
  const wentClientSide = messages.length > given.length && !history.quirks.includes("refuses_server_advisor");
  return wentClientSide ? { ...history, quirks: [...history.quirks, "refuses_server_advisor"] } : history;
}

export function openingCommand({ openCalls }: History, messages: readonly Message[]): Command {
  if (openCalls.length > 0)
    return { type: "submit", results: openCalls.map(({ call }) => interruptedResult(call)) };
  return { type: "resume", pauses: pausesIn(messages) };
}

/**
 * The most pauses in a row that can have led to these messages. Splicing hides where each response
 * ended, but each added a block, so a host that resumes at our limit finds the limit spent.
 */
function pausesIn(messages: readonly Message[]): number {
  return messages
    .slice(messages.findLastIndex(({ role }) => role !== "assistant") + 1)
    .flatMap(blocksOf)
    .filter((block) => !isThinking(block)).length;
}
