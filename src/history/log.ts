/**
 * A list in pages. An immutable append copies one page and the list of pages, not every item, so a
 * step costs about the same at any length. It is plain JSON, as a machine's context must be.
 */
export type Log<T> = T[][];

const PAGE = 128;

export function lengthOf<T>(log: Log<T>): number {
  const last = log.at(-1);
  return last ? (log.length - 1) * PAGE + last.length : 0;
}

export function lastOf<T>(log: Log<T>): T | undefined {
  return log.at(-1)?.at(-1);
}

export function slice<T>(log: Log<T>, from = 0, to = lengthOf(log)): T[] {
  const items: T[] = [];
  for (let index = from; index < to; index++)
    items.push((log[Math.floor(index / PAGE)] as T[])[index % PAGE] as T);
  return items;
}

/** Changes `log`, which is a draft or not yet shared. */
export function push<T>(log: Log<T>, item: T): void {
  const last = log.at(-1);
  if (last && last.length < PAGE) last.push(item);
  else log.push([item]);
}

/** Changes `log`, which is a draft or not yet shared. */
export function truncate<T>(log: Log<T>, length: number): void {
  log.length = Math.ceil(length / PAGE);
  log.at(-1)?.splice(length - (log.length - 1) * PAGE);
}
