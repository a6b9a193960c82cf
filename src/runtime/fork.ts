import { append, replay } from "../history/append.ts";
import type { History } from "../history/history.ts";
import { slice } from "../history/log.ts";
import { integer } from "./checks.ts";

/** The history of a branch: all of `history`, shared, or its first `turns` turns. */
export function branch(history: History, turns: number | undefined): History {
  const kept = turns === undefined ? history : firstTurns(history, turns);
  // The open calls are the original's to run. Marked as started, they do not run in the branch as well.
  const ids = kept.openCalls.filter(({ started, result }) => !started && !result).map(({ call }) => call.id);
  if (ids.length === 0) return kept;
  const { end } = kept.turn;
  const marked = append(kept, { type: "toolsStarted", ids, at: Date.now() });
  return end ? append(marked, { type: "end", outcome: end, at: Date.now() }) : marked;
}

function firstTurns(history: History, turns: number): History {
  const entries = slice(history.transcript);
  const starts = entries.flatMap(({ type }, index) => (type === "input" ? index : []));
  integer("turns", turns, 0, starts.length);
  return replay(entries.slice(0, starts[turns]));
}
