import { append } from "../src/history/append.ts";
import type { EditReason, Fact, NoteReason, Quirk } from "../src/history/entries.ts";
import type { History } from "../src/history/history.ts";
import { lengthOf } from "../src/history/log.ts";
import { type BlockEdit, type BlockFilter, planRemoval, unbindsThinking } from "../src/history/removal.ts";
import { factsOf, messagesOf, type ViewFacts } from "../src/history/view.ts";
import type { Message } from "../src/protocol/blocks.ts";
import type { Context } from "./context.ts";
import type { Emitted } from "./events.ts";
import type { Settings } from "./settings.ts";
import { REPAIRS } from "./wording.ts";

/**
 * The scratch pad of one action. A policy is a plain function that writes to it; the chart then takes
 * its context and emits its events. The context that it started from is never changed, so a step can
 * also be tried and thrown away.
 */
export class Step {
  context: Context;
  readonly events: Emitted[] = [];

  readonly #start: Context;

  constructor(context: Context, now = context.now) {
    this.#start = context;
    this.context = context;
    if (now !== context.now) this.set({ now });
  }

  get hasChanged(): boolean {
    return this.context !== this.#start;
  }

  get history(): History {
    return this.context.history;
  }

  get settings(): Settings {
    return this.context.settings;
  }

  get facts(): ViewFacts {
    return factsOf(this.history.view);
  }

  set(changes: Partial<Context>): void {
    this.context = Object.assign(this.hasChanged ? this.context : { ...this.context }, changes);
  }

  count(changes: Partial<Context["counts"]>): void {
    this.set({ counts: { ...this.context.counts, ...changes } });
  }

  emit(event: Emitted): void {
    this.events.push(event);
  }

  /** Takes ownership of `fact`. */
  record(fact: Fact): void {
    this.set({ history: append(this.history, Object.assign(fact, { at: this.context.now })) });
  }

  /** Asks for everything recorded so far to be saved, as one record. */
  flush(): void {
    const { journal } = this.context;
    if (journal) this.set({ journal: { ...journal, due: lengthOf(this.history.transcript) } });
  }

  note(reason: NoteReason, message: Message): void {
    if (this.settings.addsMessages) this.record({ type: "note", reason, message });
  }

  learn(quirk: Quirk): void {
    if (this.history.quirks.includes(quirk)) return;
    this.record({ type: "quirk", quirk });
    this.emit(quirk === "refuses_server_advisor" ? { type: "mode", mode: "client" } : repairEvent(quirk));
  }

  /** Hides the targets, none of which stands before message `from`, and all that must go with them. */
  hide(reason: EditReason, isTarget: BlockFilter, from = 0): void {
    // Two messages more show whether a system message just before the targets keeps its place.
    const offset = Math.max(0, from - 2);
    this.edit(reason, planRemoval(messagesOf(this.history.view, offset), isTarget, offset));
  }

  /** `edits` are in the order of the view. */
  edit(reason: EditReason, edits: BlockEdit[]): void {
    const from = edits[0]?.message;
    if (from === undefined) return;
    const unbinds =
      reason !== "cache_breakpoints" && unbindsThinking(messagesOf(this.history.view, from), edits, from);
    this.record({ type: "edit", reason, edits, unbindsThinking: unbinds });
    this.emit(repairEvent(reason));
  }
}

export function repairEvent(reason: keyof typeof REPAIRS): Extract<Emitted, { type: "repair" }> {
  return { type: "repair", reason, message: REPAIRS[reason] };
}
