/**
 * Lets promises drive the chart: one command at a time, in the order asked. It decides only what follows
 * from its queue, which the chart cannot see: a run aborted before its time, and a hand-over overtaken.
 */
import { type Actor, type ActorOptions, createActor } from "xstate";
import type { Context, MachineInput } from "../../machines/context.ts";
import {
  type ConversationMachine,
  type ConversationSnapshot,
  unsavedMachine,
} from "../../machines/conversation.ts";
import type { Command, Emitted, TurnError, TurnResult } from "../../machines/events.ts";
import { ConversationError, messageOf } from "../protocol/errors.ts";
import { NO_USAGE } from "../protocol/usage.ts";
import type { ConversationEvent } from "./listeners.ts";
import { provideEffects, type Wiring } from "./logic.ts";
import { causes } from "./transport.ts";

type Options = Pick<ActorOptions<ConversationMachine>, "inspect"> & { input: MachineInput };

export interface Run {
  /** A `submit` is delivered even if it is aborted first, since its results are work that was done. */
  kind?: "send" | "submit";
  /** Called when the run's time has come. It may throw. */
  command(): Command;
  signals: readonly (AbortSignal | undefined)[];
  onEvent?(event: ConversationEvent): void;
}

interface Queued extends Run {
  resolve(result: TurnResult): void;
  reject(error: unknown): void;
  onAbort(): void;
  /** Set while the run waits. */
  wake?: (() => void) | undefined;
}

/** The result of a run that was aborted before its time came. */
export const NOT_STARTED: TurnResult = Object.freeze({
  status: "aborted",
  text: "",
  consults: [],
  usage: NO_USAGE,
  toolCalls: [],
});

/** `provide` builds the whole chart anew, so all conversations share these two. */
const wirings = new WeakMap<object, Wiring>();
const wiringOf = (system: object): Wiring => wirings.get(system) as Wiring;
const saved = provideEffects(wiringOf);
const unsaved = provideEffects(wiringOf, unsavedMachine);

export class Driver {
  readonly #wiring: Wiring;
  readonly #inspect: Options["inspect"];
  readonly #onEvent: (event: ConversationEvent) => void;
  /** The first is the one under way. */
  readonly #queue: Queued[] = [];
  #actor: Actor<ConversationMachine>;
  #defect: string | undefined;

  constructor(
    wiring: Omit<Wiring, "onDelta">,
    { input, inspect }: Options,
    onEvent: (event: ConversationEvent) => void,
  ) {
    this.#wiring = { onDelta: (delta) => this.#publish(delta), ...wiring };
    this.#inspect = inspect;
    this.#onEvent = onEvent;
    this.#actor = this.#start(input);
  }

  get snapshot(): ConversationSnapshot {
    return this.#actor.getSnapshot();
  }

  get context(): Context {
    return this.snapshot.context;
  }

  tell(command: Command): void {
    this.#actor.send(Object.assign(command, { at: Date.now() }));
  }

  run(run: Run): Promise<TurnResult> {
    return new Promise((resolve, reject) => {
      const onAbort = (): void => {
        if (!queued.wake) this.tell({ type: "abort" });
        else if (run.kind !== "submit") this.#remove(queued).resolve(NOT_STARTED);
      };
      const queued: Queued = { resolve, reject, onAbort, ...run };
      for (const signal of run.signals) signal?.addEventListener("abort", onAbort);
      if (this.#queue.push(queued) === 1) return this.#begin(queued);
      // Through a promise, so that the turn runs in its own caller's async context, not in that of the turn ahead.
      void new Promise<void>((wake) => (queued.wake = wake)).then(() => {
        queued.wake = undefined;
        if (this.#queue[0] === queued) this.#begin(queued);
      });
      if (isAborted(run)) onAbort();
    });
  }

  #start(input: MachineInput): Actor<ConversationMachine> {
    const actor = createActor(input.saved === undefined ? unsaved : saved, { input, inspect: this.#inspect });
    wirings.set(actor.system, this.#wiring);
    actor.on("*", (event) => this.#hear(event));
    actor.subscribe({ error: (defect) => this.#survive(defect) });
    return actor.start();
  }

  /** A defect of ours has stopped the actor. A new one goes on from the last good history, as after a crash. */
  #survive(defect: unknown): void {
    const { settings, staged, history, journal } = this.context;
    const message = `The turn was stopped by a defect in advisor-machine: ${messageOf(defect)}`;
    // A save may still be under way, so only opening a stored conversation again is sure not to repeat it.
    if (!journal) this.#actor = this.#start({ settings: staged?.settings ?? settings, history });
    this.#defect = journal ? message : undefined;
    for (const run of this.#queue.toReversed()) {
      this.#remove(run).reject(new ConversationError("internal", message, { cause: defect }));
    }
  }

  #begin(run: Queued): void {
    try {
      if (this.#defect)
        throw new ConversationError("internal", `${this.#defect}. Open the conversation again.`);
      if (run.kind !== "submit" && isAborted(run)) this.#remove(run).resolve(NOT_STARTED);
      else this.tell(run.command());
    } catch (error) {
      this.#remove(run).reject(error);
    }
  }

  /** Takes a run out of the queue, and wakes the next if this one was under way. */
  #remove(run: Queued): Queued {
    for (const signal of run.signals) signal?.removeEventListener("abort", run.onAbort);
    const place = this.#queue.indexOf(run);
    this.#queue.splice(place, 1);
    if (place === 0) this.#queue[0]?.wake?.();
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
    } else if (event.type === "turnEnded") {
      // A send that is waiting will close the calls, so nobody must be asked to carry them out.
      const isOvertaken =
        event.result.status === "awaiting_tools" &&
        this.#queue[1]?.kind === "send" &&
        !isAborted(this.#queue[1]);
      const result: TurnResult = isOvertaken
        ? { ...event.result, status: "aborted", toolCalls: [] }
        : event.result;
      this.#publish({ ...event, result });
      this.#remove(run).resolve(result);
    } else {
      this.#publish(event);
    }
  }

  #publish(event: ConversationEvent): void {
    this.#queue[0]?.onEvent?.(event);
    this.#onEvent(event);
  }
}

function isAborted({ signals }: Run): boolean {
  return signals.some((signal) => signal?.aborted);
}

function toError(error: TurnError): ConversationError {
  const { code, message, failure } = error;
  return new ConversationError(code, message, {
    cause: causes.get(failure ?? error),
    status: failure?.status,
  });
}
