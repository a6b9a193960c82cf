import type { Consult, ConversationEvent, Usage } from "../../index.ts";
import { compact, dollars } from "../amounts.ts";
import { excerpt } from "../printable.ts";
import {
  CLIENT_MODE_WORDS,
  capWords,
  consultWords,
  fallbackWords,
  isAdvisorError,
  retryWords,
} from "../wording.ts";
import type { Printer, Span, Style } from "./printer.ts";
import { Spinner } from "./spinner.ts";

const LABEL_WIDTH = 9;

/** Shows a turn as it happens: the executor's words on `reply`, if given, and all else on `notes`. */
export class TurnView {
  readonly #notes: Printer;
  readonly #reply: Printer | undefined;
  readonly #spinner: Spinner;

  constructor(notes: Printer, reply?: Printer) {
    this.#notes = notes;
    this.#reply = reply;
    this.#spinner = new Spinner(notes);
  }

  show(event: ConversationEvent): void {
    switch (event.type) {
      case "text":
        this.#spinner.stop();
        this.#reply?.write(event.text);
        break;
      case "consultStarted":
        this.#reply?.endLine();
        this.#spinner.start(`consulting ${event.model}`);
        break;
      case "consultFinished":
        this.#showConsult(event.consult);
        break;
      case "toolStarted":
        this.#note("cyan", "tool", `${event.call.name} ${excerpt(JSON.stringify(event.call.input), 56)}`);
        break;
      case "toolFinished":
        if (event.result.is_error) this.#note("red", "tool", `${event.call.name} failed`);
        break;
      case "resume":
        this.#note("blue", "pause", "The API paused the turn, and it was resumed");
        break;
      case "retry":
        this.#note("yellow", "retry", retryWords(event));
        break;
      case "discard":
        if (event.text && this.#reply)
          this.#note("yellow", "discard", `Discarded, from: ${excerpt(event.text, 48)}`);
        break;
      case "repair":
        this.#note("yellow", "repair", event.message);
        break;
      case "fallback":
        this.#note("yellow", "fallback", fallbackWords(event.to, event.reason));
        break;
      case "mode":
        this.#note("yellow", "advisor", CLIENT_MODE_WORDS);
        break;
      case "cap":
        this.#note("yellow", "cap", capWords(event.calls));
        break;
      case "listenerError":
      case "thinking":
      case "turnEnded":
      case "usage":
        break;
      default:
        event satisfies never;
    }
  }

  /** `before` is the conversation's usage when the turn began. */
  showCost(total: Usage, before: Usage, budgetUsd?: number): void {
    const turnUsd = total.costUsd === null ? null : total.costUsd - (before.costUsd ?? 0);
    const estimatedUsd = total.estimatedUsd - before.estimatedUsd;
    const parts = [
      `turn ${dollars(turnUsd)}`,
      `total ${total.estimatedUsd > 0 ? "~" : ""}${dollars(total.costUsd)}${budgetUsd === undefined ? "" : ` of ${dollars(budgetUsd)}`}`,
      `advisor ${dollars(total.byRole.advisor.costUsd)}`,
      `context ${compact(total.contextTokens)}`,
    ];
    this.#note("dim", "cost", ["dim", parts.join(" · ")]);
    if (estimatedUsd > 0)
      this.#note("dim", "", [
        "dim",
        `${dollars(estimatedUsd)} of it is an estimate: the API did not report that usage`,
      ]);
  }

  /** Leaves the cursor at the start of an empty line, with nothing spinning. */
  settle(): void {
    this.#spinner.stop();
    this.#reply?.endLine();
  }

  #showConsult(consult: Consult): void {
    if (isAdvisorError(consult)) this.#note("red", "consult", `Advisor error. ${consultWords(consult)}`);
    else this.#note("magenta", "consult", consultWords(consult));
    for (const line of consult.text?.split("\n") ?? []) this.#notes.line(["magenta", "  │ "], line);
  }

  #note(style: Style, label: string, text: Span): void {
    this.settle();
    this.#notes.line([style, `  ${label.padEnd(LABEL_WIDTH)}`], text);
  }
}
