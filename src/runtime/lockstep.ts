/**
 * Waits until the event loop has done its pending I/O, then goes on with the others who wait.
 *
 * A busy process thus does one kind of work for many of its conversations before the next, which finds
 * that code in the CPU's caches. It also lets `fetch` take a connection back before the next request
 * asks for one.
 */
type Waiter = () => void;

/** A crowd sends this many requests at a time, so that responses are read, and their memory freed, in between. */
const BATCH = 16;

const readers: Waiter[] = [];
const senders: Waiter[] = [];
let round = 0;

// A test may fake timers before this import or after it. Whichever of the two is real ends the wait.
const { setImmediate } = globalThis;

export const turnToSend = (): Promise<void> => join(senders);
export const turnToFinish = (): Promise<void> => join(readers);

/** Each waiter sets a timer, so that one whose context is torn down strands nobody. */
function join(queue: Waiter[]): Promise<void> {
  return new Promise((resolve) => {
    queue.push(resolve);
    schedule();
  });
}

function schedule(): void {
  try {
    setImmediate(release, round);
    if (globalThis.setImmediate !== setImmediate) globalThis.setImmediate(release, round);
  } catch {
    release(round); // Browsers and edge runtimes have none.
  }
}

function release(due: number): void {
  if (due !== round) return;
  round += 1;
  for (const resolve of readers.splice(0)) resolve();
  for (const resolve of senders.splice(0, BATCH)) resolve();
  if (senders.length > 0) schedule();
}
