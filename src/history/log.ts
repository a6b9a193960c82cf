/**
 * A list in pages. An immutable append copies one page and the list of pages, not every item, so a
 * step costs about the same at any length. It is plain JSON, as a machine's context must be.
 */
export type Log<T> = T[][];

const PAGE = 64;

export function lengthOf<T>(log: Log<T>): number {
  const last = log[log.length - 1];
  return last ? (log.length - 1) * PAGE + last.length : 0;
}

export function lastOf<T>(log: Log<T>): T | undefined {
  const page = log[log.length - 1];
  return page?.[page.length - 1];
}

export function slice<T>(log: Log<T>, from = 0, to = lengthOf(log)): T[] {
  const items: T[] = [];
  for (let index = from; index < to; index++)
    items.push((log[Math.floor(index / PAGE)] as T[])[index % PAGE] as T);
  return items;
}

/**
 * A frozen log is shared, so it is copied, and the copy is frozen. One that is still being built
 * grows in place.
 */
export function pushed<T>(log: Log<T>, item: T): Log<T> {
  const last = log[log.length - 1];
  const hasRoom = last !== undefined && last.length < PAGE;
  if (Object.isFrozen(log)) {
    const pages = [...log];
    pages[log.length - Number(hasRoom)] = Object.freeze(hasRoom ? [...last, item] : [item]) as T[];
    return Object.freeze(pages) as Log<T>;
  }
  if (hasRoom) last.push(item);
  else log.push([item]);
  return log;
}

/** The first `length` items, as a log that may grow in place. */
export function truncated<T>(log: Log<T>, length: number): Log<T> {
  const whole = Math.floor(length / PAGE);
  const rest = slice(log, whole * PAGE, length);
  return rest.length > 0 ? [...log.slice(0, whole), rest] : log.slice(0, whole);
}
