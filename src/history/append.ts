/** A history changes in one way: an entry is appended. */
import { freeze, Immer } from "immer";
import { applyEntry, isShallow } from "./apply.ts";
import type { Entry } from "./entries.ts";
import { type History, newHistory } from "./history.ts";
import { pushed } from "./log.ts";

// Our own instance, so that an application's `setAutoFreeze(false)` does not reach us.
const immer = new Immer({ autoFreeze: true });

export const EMPTY_HISTORY: History = replay([]);

/** Takes ownership of `entry` and freezes it. */
export function append(history: History, entry: Entry): History {
  const recipe = (next: History): History => {
    next.transcript = pushed(history.transcript, freeze(entry, true));
    applyEntry(next, entry);
    return next;
  };
  return isShallow(entry) ? freeze(recipe(Object.assign({}, history)), true) : immer.produce(history, recipe);
}

/** Takes ownership of the entries and freezes them. No draft is needed while nobody shares the result. */
export function replay(entries: Iterable<Entry>, check?: (before: History, entry: Entry) => void): History {
  const history = newHistory();
  for (const entry of entries) {
    check?.(history, entry);
    pushed(history.transcript, entry);
    applyEntry(history, entry);
  }
  return freeze(history, true);
}
