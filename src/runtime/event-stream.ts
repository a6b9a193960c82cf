import type { ConversationEvent } from "./listeners.ts";

type Start = (push: (event: ConversationEvent) => void, signal: AbortSignal) => Promise<unknown>;

/**
 * A turn's events as an async iterator. The turn starts with the first `next`, and leaving early
 * aborts it. Written by hand because a generator costs several promises for each event.
 */
export class EventStream implements AsyncIterableIterator<ConversationEvent> {
  readonly #start: Start;
  readonly #controller = new AbortController();
  #events: ConversationEvent[] = [];
  #read = 0;
  #turn: Promise<unknown> | undefined;
  #isOver = false;
  #arrival: Promise<void> | undefined;
  #wake: (() => void) | undefined;

  constructor(start: Start) {
    this.#start = start;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<ConversationEvent, undefined>> {
    if (!this.#turn) this.#begin();
    const value = this.#events[this.#read];
    if (value) {
      this.#read += 1;
      return Promise.resolve({ done: false, value });
    }
    this.#events = [];
    this.#read = 0;
    if (this.#isOver) return this.#finish();
    this.#arrival ??= new Promise((resolve) => {
      this.#wake = resolve;
    });
    return this.#arrival.then(() => this.next());
  }

  /** Resolves once the turn has stopped, so the conversation is at rest after the loop. */
  async return(): Promise<IteratorResult<ConversationEvent, undefined>> {
    this.#controller.abort();
    await this.#turn?.catch(() => {});
    this.#events = [];
    this.#isOver = true;
    return this.#finish(Promise.resolve());
  }

  #begin(): void {
    this.#turn = this.#start((event) => {
      this.#events.push(event);
      this.#notify();
    }, this.#controller.signal);
    const close = (): void => {
      this.#isOver = true;
      this.#notify();
    };
    this.#turn.then(close, close);
  }

  #notify(): void {
    this.#wake?.();
    this.#wake = undefined;
    this.#arrival = undefined;
  }

  /** A failed turn throws once, after all of its events. */
  async #finish(turn = this.#turn): Promise<IteratorResult<ConversationEvent, undefined>> {
    this.#turn = Promise.resolve();
    await turn;
    return { done: true, value: undefined };
  }
}
