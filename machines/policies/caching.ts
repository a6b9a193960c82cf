/** One automatic breakpoint, where the caller's own leave room for it (R32, R33). */
import { type Ttl, ttlsOf, withoutMarkers } from "../../src/history/cache-markers.ts";
import { lastOf, lengthOf, slice } from "../../src/history/log.ts";
import type { BlockEdit } from "../../src/history/removal.ts";
import { factsOf } from "../../src/history/view.ts";
import { type Block, blocksOf, type Message } from "../../src/protocol/blocks.ts";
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

export function automaticTtl({ settings, history }: Context): Ttl | undefined {
  if (!settings.cache || history.quirks.includes("refuses_automatic_cache")) return undefined;
  const { markers } = factsOf(history.view);
  const ttls = [...fixedTtls(settings), ...markers.map(({ ttl }) => ttl)];
  if (ttls.length >= MAX_BREAKPOINTS) return undefined;
  const last = markers.at(-1);
  if (last?.message === lengthOf(history.view) - 1) {
    const { message } = lastOf(history.view) as { message: Message };
    if (last.block === blocksOf(message).length - 1) return undefined;
  }
  return ttls.includes("5m") ? "5m" : settings.cache;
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
    const row = slice(step.history.view, message, message + 1)[0] as { message: Message };
    edits.push({ message, block, replacement: withoutMarkers(blocksOf(row.message)[block] as Block) });
  }
  step.edit("cache_breakpoints", edits.reverse());
}
