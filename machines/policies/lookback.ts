/**
 * A cache read looks back 20 blocks from a breakpoint. When more than that are new, as after an answer
 * with many citations, the automatic breakpoint finds nothing, and the whole prompt is written again.
 */
import { lengthOf } from "../../src/history/log.ts";
import { applyEdits } from "../../src/history/removal.ts";
import { factsOf, messageAt, messagesOf, type View } from "../../src/history/view.ts";
import { type Block, blocksOf, isServerResult, type Message } from "../../src/protocol/blocks.ts";
import type { Context, PlannedRequest } from "../context.ts";
import { freeBreakpoints } from "./caching.ts";

/** A little short of 20, since a breakpoint too many costs nothing. */
const REACH = 18;
const MARKABLE = /^(text|image|document)$|tool_(use|result)$/;

/** The view with a second breakpoint where the cache ends, if it needs one and has room. It is never stored. */
export function bridgedMessages(
  context: Context,
  { cache_control }: PlannedRequest["params"],
): Message[] | undefined {
  const { view } = context.history;
  const from = endOfLastRequest(view);
  if (!cache_control || from < 0 || wasMarkerRefused(context)) return undefined;
  const places = messagesOf(view, from).flatMap((message, row) =>
    blocksOf(message).map((found, block) => ({ message: from + row, block, found, role: message.role })),
  );
  // The server caches up to each of its own results too.
  const cached = places.findLastIndex(({ message, found }) => message === from || isServerResult(found));
  const fresh = places.slice(cached);
  if (positionsIn(fresh.map(({ found }) => found)) <= REACH) return undefined;

  const place = fresh.find(({ found, role }) => role !== "system" && MARKABLE.test(found.type));
  const hasOwn = factsOf(view).markers.some(({ message }) => message >= from);
  if (!place || hasOwn || freeBreakpoints(context) < 2) return undefined;
  const replacement = { ...place.found, cache_control } as Block;
  return applyEdits(messagesOf(view), [{ ...place, replacement }]) as Message[];
}

export function wasMarkerRefused({ failure }: Context): boolean {
  return failure?.kind === "invalid_request" && failure.message.includes("cache_control");
}

/** The message before the last response. Read from the view, it holds for an imported history too. */
function endOfLastRequest(view: View): number {
  let response = lengthOf(view) - 1;
  while (response > 0 && messageAt(view, response).role !== "assistant") response -= 1;
  return response - 1;
}

/** A run of client calls, or of their results, counts once. */
function positionsIn(blocks: readonly Block[]): number {
  return blocks.filter(
    ({ type }, index) => !/^tool_(use|result)$/.test(type) || type !== blocks[index - 1]?.type,
  ).length;
}
