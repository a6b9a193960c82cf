/** One automatic breakpoint, where the caller's own leave room for it (R32, R33). */
import { type Ttl, ttlsOf, withoutMarkers } from "../../src/history/cache-markers.ts";
import { lengthOf } from "../../src/history/log.ts";
import type { BlockEdit } from "../../src/history/removal.ts";
import { factsOf, messageAt } from "../../src/history/view.ts";
import { type Block, blocksOf } from "../../src/protocol/blocks.ts";
import type { Context } from "../context.ts";
import type { Settings } from "../settings.ts";
import type { Step } from "../step.ts";

const MAX_BREAKPOINTS = 4;
const TTL_MS = { "5m": 5 * 60_000, "1h": 60 * 60_000 };

export function isCacheWarm({ settings, history, now }: Context): boolean {
  return settings.cache !== null && now - history.cachedAt < TTL_MS[settings.cache];
}

function fixedTtls({ tools, system }: Settings): Ttl[] {
  return [...tools, ...(Array.isArray(system) ? system : [])].flatMap(ttlsOf);
}

function ownTtls({ settings, history }: Context): Ttl[] {
  return [...fixedTtls(settings), ...factsOf(history.view).markers.map(({ ttl }) => ttl)];
}

export function freeBreakpoints(context: Context): number {
  return MAX_BREAKPOINTS - ownTtls(context).length;
}

export function automaticTtl(context: Context): Ttl | undefined {
  const { cache } = context.settings;
  const { view, quirks } = context.history;
  if (!cache || quirks.includes("refuses_automatic_cache")) return undefined;
  const ttls = ownTtls(context);
  if (ttls.length >= MAX_BREAKPOINTS) return undefined;
  const last = factsOf(view).markers.at(-1);
  if (
    last?.message === lengthOf(view) - 1 &&
    last.block === blocksOf(messageAt(view, last.message)).length - 1
  )
    return undefined;
  return ttls.includes("5m") ? "5m" : cache;
}

/** Markers on messages pile up as a conversation grows. The newest are worth most, so older ones give way. */
export function trimBreakpoints(step: Step): void {
  const { markers } = step.facts;
  if (markers.length === 0) return;
  const fixed = fixedTtls(step.settings);
  let room = MAX_BREAKPOINTS - fixed.length;
  let longFollows = false;
  const edits: BlockEdit[] = [];
  for (const { message, block, ttl } of markers.toReversed()) {
    const isInOrder = ttl === "5m" ? !longFollows : !fixed.includes("5m");
    if (isInOrder && room > 0) {
      room -= 1;
      longFollows ||= ttl === "1h";
      continue;
    }
    const marked = blocksOf(messageAt(step.history.view, message))[block] as Block;
    edits.push({ message, block, replacement: withoutMarkers(marked) });
  }
  step.edit("cache_breakpoints", edits.reverse());
}
