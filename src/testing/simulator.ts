import { createFetch, type Handler } from "./fetch.ts";
import { listen, type SimulatorServer } from "./listen.ts";
import type { LoggedRequest } from "./log.ts";
import { checkOptions, type SimulatorOptions } from "./options.ts";
import { Service } from "./service.ts";
import type { Step } from "./steps.ts";

export interface Simulator {
  /** For the SDK client's `fetch` option. It never touches the network. */
  readonly fetch: typeof fetch;
  /** Serves the same simulator on 127.0.0.1, by default on a free port. Node only. */
  listen(options?: { port?: number }): Promise<SimulatorServer>;
  /** Every request so far, oldest first. Empty with `record: false`. */
  readonly requests: readonly LoggedRequest[];
  /** The requests that broke a rule. With `record: false`, the first 100. */
  readonly refusals: readonly LoggedRequest[];
  /** Adds steps to the queue. They are played before a function script is asked. */
  enqueue(...steps: Step[]): void;
  /** Forgets every thread, as if they had all expired. */
  dropThreads(): void;
}

/** A strict, scripted stand-in for the Messages API. */
export function createSimulator(options: SimulatorOptions = {}): Simulator {
  checkOptions(options);
  const service = new Service(options);
  const handle: Handler = (request) => service.handle(request);
  return {
    fetch: createFetch(handle, options.chunkBytes),
    listen: ({ port = 0 } = {}) => listen(handle, port, options.chunkBytes),
    requests: service.requests,
    refusals: service.refusals,
    enqueue: (...steps) => void service.queue.push(...steps),
    dropThreads: () => service.threads.clear(),
  };
}
