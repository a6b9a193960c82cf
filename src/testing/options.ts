import type { EndpointOptions } from "./endpoint.ts";
import type { Pacing } from "./frames.ts";
import type { Chunking } from "./response-body.ts";
import type { Script } from "./script.ts";

/** Faults by chance. Each is a probability from 0 (the default) to 1. */
export interface Faults {
  /** Seeds the faults and the ids. Default 0. */
  seed?: number;
  /** A response breaks, in any way, at any event boundary. */
  brokenStreams?: number;
  /** A request is answered with 529. */
  overloaded?: number;
  /** A consult fails with a transient error. */
  advisorErrors?: number;
}

export interface SimulatorOptions extends EndpointOptions, Pacing {
  /** Steps shared by successive responses, or a function asked for the steps of each. Default: none. */
  script?: Script;
  faults?: Faults;
  /** Whether message threads are supported. Default true. */
  threads?: boolean | "unsupported";
  /** The clock by which caches and threads expire, in milliseconds. Default `Date.now`. */
  now?: () => number;
  /** Default: one chunk per event. */
  chunkBytes?: Chunking;
  /** The characters in each delta. Default 16. */
  deltaCharacters?: number;
  /** Whether `requests` is kept. Without it, memory is bounded. Default true. */
  record?: boolean;
}

const NAMES: Record<keyof SimulatorOptions, true> = {
  script: true,
  faults: true,
  threads: true,
  now: true,
  chunkBytes: true,
  deltaCharacters: true,
  eventDelayMs: true,
  pingIntervalMs: true,
  record: true,
  acceptsTrailingResult: true,
  acceptsBlocksWithoutTool: true,
  acceptsBlankText: true,
  acceptsBlockBinding: true,
  knowsAdvisor: true,
  signatures: true,
  contextLimit: true,
  models: true,
};

/** A misspelt switch would make a test pass for the wrong reason, so it is an error. */
export function checkOptions(options: SimulatorOptions): void {
  for (const name of Object.keys(options)) {
    if (Object.hasOwn(NAMES, name)) continue;
    throw new TypeError(`Unknown simulator option "${name}". Use one of: ${Object.keys(NAMES).join(", ")}.`);
  }
  const { seed, ...chances } = options.faults ?? {};
  for (const [name, chance = 0] of Object.entries(chances)) {
    if (["brokenStreams", "overloaded", "advisorErrors"].includes(name) && chance >= 0 && chance <= 1)
      continue;
    throw new TypeError(
      `faults.${name} is ${chance}. Set brokenStreams, overloaded or advisorErrors, from 0 to 1.`,
    );
  }
  const { deltaCharacters = 1 } = options;
  if (!(deltaCharacters >= 1))
    throw new TypeError(`deltaCharacters is ${deltaCharacters}. It must be at least 1.`);
}
