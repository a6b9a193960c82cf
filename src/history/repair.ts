/**
 * Checking and repairing share one set of rules: each fault that a rule finds comes with its fix.
 * Both judge structure alone. Only the API can verify a signature.
 */
import type { Message } from "../protocol/blocks.ts";
import { blockFaults } from "./block-rules.ts";
import type { Change, Finding } from "./findings.ts";
import { emptyFaults, endingFaults, systemFaults } from "./message-rules.ts";
import { clientPairFaults, orderFaults, serverPairFaults } from "./pair-rules.ts";
import { matchPairs } from "./pairs.ts";
import { assertHistory } from "./shape.ts";
import { type Fault, type Row, settle, toGroups, toMessage, toRows } from "./sheet.ts";

export interface Repair {
  /** Messages that needed no change are the caller's own objects. */
  messages: Message[];
  changes: Change[];
}

/**
 * The faults of a sheet, in stages. The fixes of one stage do not get in each other's way, and each
 * stage can count on those before it. `willGrow` is for a history that is continued, not sent as it is.
 */
function* stages(rows: readonly Row[], willGrow: boolean): Generator<Fault[]> {
  yield blockFaults(rows);
  yield emptyFaults(rows, willGrow);
  const groups = toGroups(rows);
  const pairing = matchPairs(groups);
  yield pairing.faults;
  yield clientPairFaults(groups, pairing, willGrow);
  yield serverPairFaults(groups, pairing);
  yield orderFaults(groups);
  yield endingFaults(groups, willGrow);
  yield systemFaults(rows);
}

/** Why the API would refuse these messages, in their order. Throws `invalid_history` if they are not messages. */
export function checkHistory(messages: readonly Message[]): Finding[] {
  assertHistory(messages);
  if (messages.length === 0)
    return [{ rule: "R36", message: 0, problem: "A request needs at least one message." }];
  return inOrder([...stages(toRows(messages), false)].flat()).map(
    ({ fix: _, action: __, ...finding }) => finding,
  );
}

/** A history that the API accepts, with as little changed as possible. The input stays as it is. */
export function repairHistory(messages: readonly Message[]): Repair {
  return repair(messages, false);
}

export function repair(messages: readonly Message[], willGrow: boolean): Repair {
  assertHistory(messages);
  let rows = toRows(messages);
  const fixed: Fault[][] = [];
  // A fix can bring a new fault to light, as when a dropped message joins its neighbours.
  for (let faults = firstFaults(rows, willGrow); faults; faults = firstFaults(rows, willGrow)) {
    for (const { fix } of faults) fix();
    fixed.push(faults);
    rows = settle(rows);
  }
  return {
    messages: rows.map(toMessage),
    changes: inOrder(fixed.flat()).map(({ fix: _, ...change }) => change),
  };
}

function firstFaults(rows: readonly Row[], willGrow: boolean): Fault[] | undefined {
  for (const faults of stages(rows, willGrow)) if (faults.length > 0) return faults;
  return undefined;
}

function inOrder(faults: Fault[]): Fault[] {
  return faults.sort((a, b) => a.message - b.message || (a.block ?? -1) - (b.block ?? -1));
}
