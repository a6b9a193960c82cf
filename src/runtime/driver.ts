/** Lets promises drive the chart: one command at a time, in the order asked. It decides nothing about a turn. */
import { type Actor, type ActorOptions, createActor } from "xstate";
import type { Context, MachineInput } from "../../machines/context.ts";
import type { ConversationMachine, ConversationSnapshot } from "../../machines/conversation.ts";
import type { Command, Emitted, TurnError, TurnResult } from "../../machines/events.ts";
import { ConversationError } from "../protocol/errors.ts";
import { NO_USAGE } from "../protocol/usage.ts";
import type { ConversationEvent } from "./listeners.ts";
import { provideEffects, type Wiring } from "./logic.ts";
import { causes } from "./transport.ts";

export interface Run {
  /** Called when the run's time has come. It may throw. */
  command(): Command;
  signals: readonly (AbortSignal | undefined)[];
  onEvent?(event: ConversationEvent): void;
}

interface Queued extends Run {
  resolve(result: TurnResult): void;
  reject(error: unknown): void;
  onAbort(): void;
}

/** The result of a run that was aborted before its time came. */
export const NOT_STARTED: TurnResult = Object.freeze({
  status: "aborted",
  text: "",
  consults: [],
  usage: NO_USAGE,
  toolCalls: [],
});

/** `provide` builds the whole chart anew, so all conversations share one machine. */
const wirings = new WeakMap<object, Wiring>();
const machine = provideEffects((system) => wirings.get(system) as Wiring);

export class Driver {
  readonly #actor: Actor<ConversationMachine>;
  readonly #onEvent: (event: ConversationEvent) => void;
  /** The first is the one under way. */
  readonly #queue: Queued[] = [];
  #defect: unknown;

  constructor(
    wiring: Omit<Wiring, "onDelta">,
    options: Pick<ActorOptions<ConversationMachine>, "inspect"> & { input: MachineInput },
    onEvent: (event: ConversationEvent) => void,
  ) {
    this.#onEvent = onEvent;
    this.#actor = createActor(machine, options);
    wirings.set(this.#actor.system, { ...wiring, onDelta: (delta) => this.#publish(delta) });
    this.#actor.on("*", (event) => this.#hear(event));
    this.#actor.subscribe({
      error: (defect) => {
        this.#defect = defect;
        for (const run of this.#queue.toReversed()) this.#remove(run).reject(defect);
      },
    });
    this.#actor.start();
  }

  get snapshot(): ConversationSnapshot {
    return this.#actor.getSnapshot();
  }

  get context(): Context {
    return this.snapshot.context;
  }

  tell(command: Command): void {
    this.#actor.send({ ...command, at: Date.now() });
  }

  run(run: Run): Promise<TurnResult> {
    if (this.#defect) return Promise.reject(this.#defect);
    if (run.signals.some((signal) => signal?.aborted)) return Promise.resolve(NOT_STARTED);
    return new Promise((resolve, reject) => {
      const onAbort = (): void => {
        if (this.#queue[0] === queued) this.tell({ type: "abort" });
        else this.#remove(queued).resolve(NOT_STARTED);
      };
      const queued: Queued = { ...run, resolve, reject, onAbort };
      for (const signal of run.signals) signal?.addEventListener("abort", onAbort);
      if (this.#queue.push(queued) === 1) this.#begin(queued);
    });
  }

  #begin(run: Queued): void {
    try {
      this.tell(run.command());
    } catch (error) {
      this.#remove(run).reject(error);
    }
  }

  /** Takes a run out of the queue, and begins the next if this one was under way. */
  #remove(run: Queued): Queued {
    for (const signal of run.signals) signal?.removeEventListener("abort", run.onAbort);
    const place = this.#queue.indexOf(run);
    this.#queue.splice(place, 1);
    if (place === 0 && this.#queue[0]) this.#begin(this.#queue[0]);
    return run;
  }

  #hear(event: Emitted): void {
    const run = this.#queue[0] as Queued;
    if (event.type === "turnFailed") {
      this.#remove(run).reject(toError(event.error));
    } else if (event.type === "commandRejected") {
      this.#remove(run).reject(
        new ConversationError("invalid_input", `The conversation cannot take ${event.command} now.`),
      );
    } else {
      this.#publish(event);
      if (event.type === "turnEnded") this.#remove(run).resolve(event.result);
    }
  }

  #publish(event: ConversationEvent): void {
    this.#queue[0]?.onEvent?.(event);
    this.#onEvent(event);
  }
}

function toError(error: TurnError): ConversationError {
  const { code, message, failure } = error;
  return new ConversationError(code, message, {
    cause: causes.get(failure ?? error),
    status: failure?.status,
  });
}
