/** Rules on the ids that tie calls to results. */
import { isServerResult, pairId } from "../protocol/blocks.ts";
import { type Pair, type Pairing, redirectNested } from "./pairs.ts";
import { dropping, type Fault, fault } from "./sheet.ts";

/** R9 and R11: each result has a call of its own. */
export function orphanFaults({ orphans }: Pairing): Fault[] {
  return orphans.map(({ cell, hasCall }) => {
    const [rule, kind] = isServerResult(cell.block) ? ["R9", "server"] : ["R11", "client"];
    const reason = hasCall ? "has been answered already" : `is not a ${kind} call in this history`;
    return dropping(rule, cell, `The result answers ${pairId(cell.block)}, which ${reason}.`);
  });
}

/** The pairs that repeat an earlier one. One that has a different result is no copy. */
export function findCopies({ pairs }: Pairing): Set<Pair> {
  const counts = new Map<string, number>();
  for (const { id } of pairs) counts.set(id, (counts.get(id) ?? 0) + 1);
  const prints = new Set<string>();
  return new Set(
    pairs.filter(({ id, scope, call, result }) => {
      if (counts.get(id) === 1) return false;
      const alone = JSON.stringify([scope, call.cell.block]);
      const whole = result ? alone + JSON.stringify(result.cell.block) : alone;
      const isKnown = prints.has(whole);
      prints.add(alone).add(whole);
      return isKnown;
    }),
  );
}

/** R14 and R15. A copy goes, and a call that only shares its id gets a new one. */
export function idFaults({ pairs }: Pairing, copies: ReadonlySet<Pair>): Fault[] {
  const taken = new Set(pairs.map(({ id }) => id));
  const seen = new Set<string>();

  function rename(pair: Pair): void {
    const { call, result, isServer } = pair;
    let id = `${isServer ? "srvtoolu" : "toolu"}_repaired_${call.order}`;
    while (taken.has(id)) id += "_";
    call.cell.block = Object.assign({}, call.cell.block, { id });
    if (result) result.cell.block = Object.assign({}, result.cell.block, { tool_use_id: id });
    redirectNested(pair, id);
  }

  return pairs.flatMap((pair) => {
    const { id, call, result } = pair;
    if (copies.has(pair)) {
      const copy = dropping("R14", call.cell, `The call ${id} is stored twice.`);
      return result ? [copy, dropping("R14", result.cell, `The result of ${id} is stored twice.`)] : copy;
    }
    const isTaken = seen.has(id);
    seen.add(id);
    if (!isTaken && isValidId(id, call.cell.block.type)) return [];
    const [rule, problem] = isTaken
      ? ["R14", `The id ${id} belongs to an earlier call.`]
      : ["R15", `${JSON.stringify(id)} is not a valid id.`];
    return fault(rule, call.cell, problem, "Gave the call and its result a new id.", () => rename(pair));
  });
}

function isValidId(id: string, type: string): boolean {
  return type === "server_tool_use" ? /^srvtoolu_\w+$/.test(id) : /^[\w-]+$/.test(id);
}
