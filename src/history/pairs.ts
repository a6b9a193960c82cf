/** Matches calls with results by id, wherever they stand, and finds the ids and results that match nothing. */
import { isServerCall, isServerResult, isToolCall, pairId } from "../protocol/blocks.ts";
import { type Cell, dropping, type Fault, fault, type Group } from "./sheet.ts";

export interface Place {
  cell: Cell;
  group: number;
  /** Counts the user messages so far that hold more than tool results. Each starts a turn. */
  turn: number;
  /** Counts the cells so far. */
  order: number;
}

export interface Pair {
  isServer: boolean;
  call: Place;
  result?: Place;
}

export interface Pairing {
  pairs: Pair[];
  faults: Fault[];
  lastTurn: number;
}

export function matchPairs(groups: readonly Group[]): Pairing {
  const pairs: Pair[] = [];
  const faults: Fault[] = [];
  const latest = new Map<string, Pair>();
  const strays: [key: string, place: Place][] = [];
  const taken = new Set(groups.flatMap(({ cells }) => cells.map(({ block }) => pairId(block))));
  let turn = 0;
  let order = 0;

  groups.forEach(({ role, cells }, group) => {
    if (role === "system" || (role === "user" && cells.some(({ block }) => pairId(block) === undefined)))
      turn += 1;
    for (const cell of cells) {
      const { block } = cell;
      const id = pairId(block);
      if (id === undefined) continue;
      const isServer = isServerCall(block) || isServerResult(block);
      const key = `${isServer} ${id}`;
      const place = { cell, group, turn, order: order++ };
      const earlier = latest.get(key);
      if (!isToolCall(block) && !isServerCall(block)) {
        if (earlier && !earlier.result) earlier.result = place;
        else strays.push([key, place]);
      } else if (earlier && (earlier.call.group === group || (isServer && !earlier.result))) {
        faults.push(dropping("R14", cell, `The call ${id} is stored twice.`));
      } else {
        const pair = { isServer, call: place };
        pairs.push(pair);
        latest.set(key, pair);
        if (earlier) faults.push(renaming("R14", `The id ${id} belongs to an earlier call.`, pair, taken));
        else if (!isValidId(id, block.type))
          faults.push(renaming("R15", `${JSON.stringify(id)} is not a valid id.`, pair, taken));
      }
    }
  });

  for (const [key, place] of strays) {
    const pair = latest.get(key);
    if (pair && !pair.result) {
      pair.result = place;
      continue;
    }
    const { block } = place.cell;
    const problem = pair
      ? "has been answered already"
      : `is not a ${isServerResult(block) ? "server" : "client"} call in this history`;
    faults.push(
      dropping(
        isServerResult(block) ? "R9" : "R11",
        place.cell,
        `The result answers ${pairId(block)}, which ${problem}.`,
      ),
    );
  }
  return { pairs, faults, lastTurn: turn };
}

function isValidId(id: string, type: string): boolean {
  return type === "server_tool_use" ? /^srvtoolu_\w+$/.test(id) : /^[\w-]+$/.test(id);
}

function renaming(rule: string, problem: string, pair: Pair, taken: Set<string | undefined>): Fault {
  const { cell, order } = pair.call;
  return fault(rule, cell, problem, "Gave the call and its result a new id.", () => {
    let id = `${cell.block.type === "server_tool_use" ? "srvtoolu" : "toolu"}_repaired_${order}`;
    while (taken.has(id)) id += "_";
    taken.add(id);
    cell.block = Object.assign({}, cell.block, { id });
    if (pair.result) pair.result.cell.block = Object.assign({}, pair.result.cell.block, { tool_use_id: id });
  });
}
