/** Where the chart starts for one request of a host: the history, and the command that sets it going. */

import type { Command } from "../../../machines/events.ts";
import { replay } from "../../history/append.ts";
import type { History } from "../../history/history.ts";
import { importMessages } from "../../history/import.ts";
import { interruptedResult } from "../../history/input.ts";
import { regrow } from "../../history/regrow.ts";
import type { Repair } from "../../history/repair.ts";
import { blocksOf, isThinking, type Message } from "../../protocol/blocks.ts";
import { copy } from "../../protocol/json.ts";
import { withClientConsults } from "./client-consults.ts";
import type { TurnRecord } from "./record.ts";

/** The messages of a conversation's last request, by the newest record in it. They live as long as the host keeps that. */
const lastMessages = new WeakMap<TurnRecord, Message[]>();

function takeIn(messages: readonly Message[], records: readonly TurnRecord[]): Repair {
  const older = records.findLast((record) => lastMessages.has(record));
  const repair = regrow(messages, (older && lastMessages.get(older)) ?? []);
  if (older) lastMessages.delete(older);
  // A host that sends one reply at a time would never bring its record again, and so never free these.
  if (records.length > 1) lastMessages.set(records.at(-1) as TurnRecord, repair.messages);
  return repair;
}

/** `records` are those that the adapter found in its host's messages, in order. */
export function openingHistory(given: readonly Message[], records: readonly TurnRecord[] = []): History {
  const messages = withClientConsults(given);
  const entry = importMessages(messages, takeIn(messages, records));
  // The chart freezes what it is given.
  const state = copy(records.at(-1)?.state);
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
