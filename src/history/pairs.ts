/** Matches calls with results by id, wherever they stand. */
import { callerId, isServerCall, isServerResult, isToolCall, pairId } from "../protocol/blocks.ts";
import type { Cell, Group } from "./sheet.ts";

export interface Place {
  cell: Cell;
  group: number;
  /** Counts the system messages so far, and the user messages that hold more than results. Each starts a turn. */
  turn: number;
  /** Counts the calls and results so far. */
  order: number;
}

export interface Pair {
  id: string;
  isServer: boolean;
  /** Where calls of one id compete for a result: a server call's turn, or a client call's message. */
  scope: number;
  call: Place;
  result?: Place;
  /** The blocks that name this call as their `caller`. */
  nested: Cell[];
}

export interface Pairing {
  /** In the order of their calls. */
  pairs: Pair[];
  /** Results for which no call is left. */
  orphans: { cell: Cell; hasCall: boolean }[];
  lastTurn: number;
}

/** The calls of one id and kind. `next` is the first that may still take a result. */
interface Queue {
  pairs: Pair[];
  next: number;
}

export function matchPairs(groups: readonly Group[]): Pairing {
  const pairs: Pair[] = [];
  const queues = {
    server: new Map<string | undefined, Queue>(),
    client: new Map<string | undefined, Queue>(),
  };
  const queueOf = ({ block }: Cell): Queue | undefined =>
    queues[isServerResult(block) ? "server" : "client"].get(pairId(block));
  const strays: Place[] = [];
  let turn = 0;
  let order = 0;

  function addCall(id: string, call: Place): void {
    const isServer = isServerCall(call.cell.block);
    const pair = { id, isServer, scope: isServer ? call.turn : call.group, call, nested: [] };
    const byId = queues[isServer ? "server" : "client"];
    const queue = byId.get(id) ?? { pairs: [], next: 0 };
    if (queue.pairs.at(-1)?.scope !== pair.scope) queue.next = queue.pairs.length;
    queue.pairs.push(pair);
    byId.set(id, queue);
    pairs.push(pair);
  }

  groups.forEach(({ role, cells }, group) => {
    if (role === "system" || (role === "user" && cells.some(({ block }) => pairId(block) === undefined)))
      turn += 1;
    for (const cell of cells) {
      const { block } = cell;
      const id = pairId(block);
      if (id === undefined) continue;
      const place = { cell, group, turn, order: order++ };
      queues.server.get(callerId(block))?.pairs.at(-1)?.nested.push(cell);
      if (isToolCall(block) || isServerCall(block)) addCall(id, place);
      else if (!answer(queueOf(cell), place)) strays.push(place);
    }
  });

  // A result that no call was waiting for may belong to one that comes later, or that was passed over.
  for (const queue of [...queues.server.values(), ...queues.client.values()]) queue.next = 0;
  const orphans = strays
    .filter((place) => !answer(queueOf(place.cell), place))
    .map(({ cell }) => ({ cell, hasCall: queueOf(cell) !== undefined }));
  return { pairs, orphans, lastTurn: turn };
}

function answer(queue: Queue | undefined, result: Place): boolean {
  if (!queue) return false;
  while (queue.pairs[queue.next]?.result) queue.next += 1;
  const pair = queue.pairs[queue.next];
  if (pair) pair.result = result;
  return pair !== undefined;
}

/** Points the blocks that a call's code made at its new id. Without one, they become direct calls. */
export function redirectNested({ nested }: Pair, id?: string): void {
  for (const cell of nested) {
    const { caller, ...block } = cell.block as { caller: object };
    cell.block = (id ? { ...block, caller: { ...caller, tool_id: id } } : block) as Cell["block"];
  }
}
