/** What a conversation knows beyond its messages. An adapter with message metadata carries it there. */
import type { History } from "../../history/history.ts";
import { isRecord } from "../../protocol/json.ts";

export type CarriedState = Pick<History, "calls" | "cappedAt" | "usage" | "advisor" | "quirks">;

export function carriedState({ calls, cappedAt, usage, advisor, quirks }: History): CarriedState {
  return { calls, cappedAt, usage, advisor, quirks };
}

/** Metadata has been through the host's store, and perhaps through a browser. */
export function isCarriedState(value: unknown): value is CarriedState {
  const { calls, usage, advisor, quirks } = Object(value) as Partial<CarriedState>;
  return (
    Number.isSafeInteger(calls) &&
    (usage?.costUsd === null || Number.isFinite(usage?.costUsd)) &&
    isRecord(usage?.byModel) &&
    isRecord(usage?.byRole) &&
    [advisor?.unusable, advisor?.errors, quirks].every(Array.isArray)
  );
}
