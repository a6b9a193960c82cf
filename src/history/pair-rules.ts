/** Rules on where a call and its result stand. A result that still has its call is moved, never dropped. */
import { isServerResult, isToolCall, type ToolCall } from "../protocol/blocks.ts";
import { interruptedResult } from "./input.ts";
import { type Pair, type Pairing, redirectNested } from "./pairs.ts";
import { type Cell, type Fault, fault, type Group, insert, lift, type Row } from "./sheet.ts";

/** R8 and R9: a server call is answered later in its own turn, unless that turn is still going on. */
export function serverPairFaults(groups: readonly Group[], { pairs, lastTurn }: Pairing): Fault[] {
  return pairs.flatMap((pair) => {
    const { id, isServer, call, result } = pair;
    if (!isServer || (!result && call.turn === lastTurn)) return [];
    const takeCall = (): Cell => {
      redirectNested(pair);
      return lift(call.cell);
    };
    if (!result) {
      const problem = `The turn ended before the server call ${id} had a result.`;
      return fault("R8", call.cell, problem, "Removed the block.", takeCall);
    }
    if (groups[result.group]?.role !== "assistant" || result.order < call.order) {
      return fault(
        "R9",
        result.cell,
        `The result of ${id} does not follow its call in an assistant message.`,
        "Moved it behind its call.",
        () => insert(lift(result.cell), "after", call.cell),
      );
    }
    if (result.turn === call.turn) return [];
    return [
      fault(
        "R8",
        call.cell,
        `A new turn starts before the server call ${id} has its result.`,
        "Moved the call to its result.",
        () => insert(takeCall(), "before", result.cell),
      ),
      fault(
        "R9",
        result.cell,
        `The call of this result, ${id}, is in an earlier turn.`,
        "Kept it, behind its call.",
        () => {},
      ),
    ];
  });
}

/** R10: each client call is answered at the head of the next message. With `mayEndOpen`, the last need not be yet. */
export function clientPairFaults(groups: readonly Group[], { pairs }: Pairing, mayEndOpen: boolean): Fault[] {
  const heads = groups.map(({ cells }) => cells.find(({ block }) => block.type !== "tool_result"));
  const leading = new Set(
    groups.flatMap(({ cells }, group) => cells.slice(0, heads[group] && cells.indexOf(heads[group]))),
  );

  const answer = ({ call }: Pair, cell: Cell): void => {
    const next = groups[call.group + 1];
    if (next?.role === "user") {
      const head = heads[call.group + 1];
      insert(cell, head ? "before" : "after", head ?? (next.cells.at(-1) as Cell));
      return;
    }
    const row = groups[call.group]?.rows.at(-1) as Row;
    row.next ??= { role: "user", cells: [], message: row.message };
    row.next.cells.push(cell);
  };

  return pairs.flatMap((pair) => {
    const { isServer, call, result } = pair;
    const block = call.cell.block as ToolCall;
    if (isServer || (!result && mayEndOpen && call.group === groups.length - 1)) return [];
    if (!result) {
      return fault(
        "R10",
        call.cell,
        `The call ${block.id} has no result.`,
        "Answered it with an error result.",
        () =>
          answer(pair, {
            block: interruptedResult(block),
            message: call.cell.message,
            index: call.cell.index,
          }),
      );
    }
    if (result.group === call.group + 1 && groups[result.group]?.role === "user" && leading.has(result.cell))
      return [];
    return fault(
      "R10",
      result.cell,
      `The result of ${block.id} is not at the head of the message after its call.`,
      "Moved it there.",
      () => answer(pair, lift(result.cell)),
    );
  });
}

/** R38: no server result follows a client call in the same message. */
export function orderFaults(groups: readonly Group[]): Fault[] {
  return groups.flatMap(({ cells }) => {
    const last = cells.findLastIndex(({ block }) => isServerResult(block));
    return cells
      .slice(0, Math.max(last, 0))
      .filter(({ block }) => isToolCall(block))
      .map((cell) =>
        fault(
          "R38",
          cell,
          "A server result follows this client call in the same message.",
          "Moved the call behind the result.",
          () => insert(lift(cell), "after", cells[last] as Cell),
        ),
      );
  });
}
