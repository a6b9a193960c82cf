/**
 * Checking and repairing share one set of rules: each fault that a rule finds comes with its fix.
 * Both judge structure alone. Only the API can verify a signature.
 */
import type { Message } from "../protocol/blocks.ts";
import { blockFaults } from "./block-rules.ts";
import type { Change, Finding } from "./findings.ts";
import { findCopies, idFaults, orphanFaults } from "./id-rules.ts";
import { emptyFaults, endingFaults, responseFaults, systemFaults } from "./message-rules.ts";
import { clientPairFaults, orderFaults, serverPairFaults } from "./pair-rules.ts";
import { matchPairs } from "./pairs.ts";
import { endsInPrefill, lastSpoken, withContinuation } from "./prefill.ts";
import { assertHistory, historyProblem } from "./shape.ts";
import { type Fault, type Row, settle, toGroups, toMessage, toRows } from "./sheet.ts";

export interface Repair {
  /** Messages that needed no change are the caller's own objects. */
  messages: Message[];
  changes: Change[];
}

/** Faults that no later fix can bring back, so a repair is soon done with them. */
function* contentStages(rows: readonly Row[]): Generator<Fault[]> {
  yield [...responseFaults(rows), ...blockFaults(rows)];
}

/**
 * The fixes of one stage do not get in each other's way, and each stage can count on those before it.
 * `willGrow` is for a history that is continued, not sent as it is.
 */
function* structureStages(rows: readonly Row[], willGrow: boolean): Generator<Fault[]> {
  yield emptyFaults(rows, willGrow);
  const groups = toGroups(rows);
  const matched = matchPairs(groups);
  const copies = findCopies(matched);
  yield [...orphanFaults(matched), ...idFaults(matched, copies)];
  const pairing = { ...matched, pairs: matched.pairs.filter((pair) => !copies.has(pair)) };
  yield clientPairFaults(groups, pairing, willGrow);
  yield serverPairFaults(groups, pairing);
  yield orderFaults(groups);
  yield endingFaults(groups, willGrow);
  yield systemFaults(rows);
}

/** Why the API would refuse these messages, in their order. Throws `invalid_history` if they are not messages. */
export function checkHistory(messages: readonly Message[]): Finding[] {
  assertHistory(messages);
  const rows = toRows(messages);
  const faults = inOrder([...contentStages(rows), ...structureStages(rows, false)].flat());
  const findings = faults.map(({ fix: _, action: __, ...finding }) => finding);
  if (lastSpoken(messages)) return findings;
  return [
    { rule: "R36", message: 0, problem: "A request needs at least one message with content." },
    ...findings,
  ];
}

/** A history that the API accepts, with as little changed as possible. The input stays as it is. */
export function repairHistory(messages: readonly Message[]): Repair {
  const repaired = repair(messages, false);
  const last = lastSpoken(messages);
  if (last?.role === "assistant" || !endsInPrefill(repaired.messages)) return repaired;
  const change = {
    rule: "R19",
    message: messages.length - 1,
    problem: "Without what was removed, the history would end in an assistant message.",
    action: "Added a user message that asks to continue.",
  };
  return { messages: withContinuation(repaired.messages), changes: [...repaired.changes, change] };
}

/** Whether these are messages in which `repair` would change nothing, if they will grow. */
export function isSound(messages: readonly Message[]): boolean {
  if (historyProblem(messages)) return false;
  const rows = toRows(messages);
  return !firstOf(contentStages(rows)) && !firstOf(structureStages(rows, true));
}

export function repair(messages: readonly Message[], willGrow: boolean): Repair {
  assertHistory(messages);
  let rows = toRows(messages);
  const fixed: Fault[][] = [];
  for (const stages of [contentStages, structureStages]) {
    // A fix can bring a new fault to light, as when a dropped message joins its neighbours.
    // Each rule fixes a whole run at once, so the number of rounds does not grow with the history.
    for (let faults = firstOf(stages(rows, willGrow)); faults; faults = firstOf(stages(rows, willGrow))) {
      for (const { fix } of faults) fix();
      fixed.push(faults);
      rows = settle(rows);
    }
  }
  return {
    messages: rows.map(toMessage),
    changes: inOrder(fixed.flat()).map(({ fix: _, ...change }) => change),
  };
}

function firstOf(stages: Iterable<Fault[]>): Fault[] | undefined {
  for (const faults of stages) if (faults.length > 0) return faults;
  return undefined;
}

function inOrder(faults: Fault[]): Fault[] {
  return faults.sort((a, b) => a.message - b.message || (a.block ?? -1) - (b.block ?? -1));
}
