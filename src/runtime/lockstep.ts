/**
 * Waits until the event loop has done its pending I/O, then goes on with everyone else who waits.
 *
 * A busy process thus does one kind of work for all of its conversations before the next, which finds
 * that code in the CPU's caches. It also lets `fetch` take a connection back before the next request
 * asks for one.
 */
let waiting: (() => void)[] = [];

// A test may fake timers before this import or after it. Whichever of the two is real ends the wait.
const { setImmediate } = globalThis;

/** Each waiter sets this off, so none depends on a timer of another, whose context may be torn down. */
function release(group: typeof waiting): void {
  if (group !== waiting) return;
  waiting = [];
  for (const resolve of group) resolve();
}

export function lockstep(): Promise<void> {
  return new Promise((resolve) => {
    waiting.push(resolve);
    try {
      setImmediate(release, waiting);
      if (globalThis.setImmediate !== setImmediate) globalThis.setImmediate(release, waiting);
    } catch {
      release(waiting); // Browsers and edge runtimes have none.
    }
  });
}
