/** The charts' shared axis: one column for each request, or for a run of them when there are many. */
import type { Charge } from "../../index.ts";
import { whole } from "../amounts.ts";
import type { Moment } from "./moments.ts";
import type { Request } from "./story.ts";

const MAX_COLUMNS = 80;

/** The tokens of a prompt, by how they were billed. */
export interface Prompt {
  read: number;
  written: number;
  uncached: number;
}

export interface Column {
  label: string;
  /** The turn of its first request. */
  turn: number;
  requests: Request[];
  moments: Moment[];
  charges: Charge[];
}

export function toColumns(requests: Request[]): Column[] {
  return inRuns(requests, Math.ceil(requests.length / MAX_COLUMNS)).map((run, index, [first = []]) => {
    const start = index * first.length + 1;
    const turn = (run[0] as Request).turn;
    return {
      label: `${range("Request", start, start + run.length - 1)}, ${range("turn", turn, (run.at(-1) as Request).turn)}`,
      turn,
      requests: run,
      moments: run.flatMap(({ moments }) => moments),
      charges: run.flatMap(({ charges }) => charges),
    };
  });
}

export function inRuns<T>(items: readonly T[], length: number): T[][] {
  const runs: T[][] = [];
  for (let start = 0; start < items.length; start += length) runs.push(items.slice(start, start + length));
  return runs;
}

function range(noun: string, from: number, to: number): string {
  return from === to ? `${noun} ${whole(from)}` : `${noun}s ${whole(from)}–${whole(to)}`;
}

/** The prompt that the executor started from. Later iterations of a request read it again. */
export function promptOf({ charges }: Request): Prompt | undefined {
  const charge = charges.find(({ role }) => role === "executor");
  return charge && promptIn(charge);
}

export function promptIn(spend: Omit<Charge, "model" | "role">): Prompt {
  return {
    read: spend.cacheReadTokens,
    written: spend.cacheWrite5mTokens + spend.cacheWrite1hTokens,
    uncached: spend.inputTokens,
  };
}

export function sizeOf({ read, written, uncached }: Prompt): number {
  return read + written + uncached;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Null if any charge has no known price. */
export function costOf(charges: readonly Charge[]): number | null {
  return charges.some(({ costUsd }) => costUsd === null)
    ? null
    : sum(charges.map(({ costUsd }) => costUsd ?? 0));
}
