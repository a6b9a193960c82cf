/** Sends one response, whole or broken, and keeps its log entry true to how far it got. */
import type { BetaContentBlock, BetaMessage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Chance } from "./chance.ts";
import type { Draft } from "./draft.ts";
import { formatEvent, type StreamEvent, toEvents } from "./events.ts";
import {
  type Break,
  breakFailure,
  breakOff,
  errorReply,
  type Frame,
  lastFrame,
  leadIn,
  type Reply,
} from "./frames.ts";
import type { LoggedRequest } from "./log.ts";
import type { SimulatorOptions } from "./options.ts";
import type { BreakStep } from "./steps.ts";
import { type Progress, usageOf } from "./usage.ts";
import type { WireRequest } from "./wire.ts";

export interface Outgoing {
  request: WireRequest;
  message: BetaMessage;
  draft: Draft;
  entry: LoggedRequest;
  /** Called once: just before the last of a whole response is sent, or when it is known that it will not be. */
  onEnd(whole: boolean): void;
}

export class Delivery {
  readonly #outgoing: Outgoing;
  readonly #options: SimulatorOptions;
  readonly #events: StreamEvent[];
  #break: Break | undefined;
  #sent = 0;
  #ended = false;

  constructor(outgoing: Outgoing, options: SimulatorOptions) {
    const { request, message, draft, entry } = outgoing;
    this.#outgoing = outgoing;
    this.#options = options;
    const firstCall = draft.iterations.find(({ type }) => type !== "advisor_message");
    const first = firstCall ? [{ ...firstCall, type: "message" as const, output: 1, after: 0 }] : [];
    const opening = usageOf(request, { iterations: first, parts: [] }, { begun: 0, finished: 0 });
    this.#events = toEvents(message, draft.parts, opening, options.deltaCharacters ?? 16);
    Object.assign(entry, { response: message, usage: message.usage, delivered: message.content });
  }

  get eventCount(): number {
    return this.#events.length;
  }

  /** Makes the response break, always before its `message_stop`. Returns how many blocks get through. */
  breakAt(step: BreakStep, chance: Chance): number {
    const { how, errorType = "overloaded_error" } = step;
    const afterEvents = Math.min(step.afterEvents ?? this.eventCount - 2, this.eventCount - 1);
    const nonsense = step.nonsense ?? chance.pick(["invalid-json", "unopened-block", "second-start"]);
    this.#break = { how, afterEvents, errorType, nonsense };
    this.#end(false);
    this.#book(afterEvents, how);
    return this.#outgoing.entry.delivered?.length ?? 0;
  }

  reply(requestId: string): Reply {
    const { stream } = this.#outgoing.request;
    if (!stream && this.#break?.how === "error")
      return errorReply(breakFailure(this.#break.errorType), requestId);
    return {
      status: 200,
      headers: { "content-type": stream ? "text/event-stream" : "application/json", "request-id": requestId },
      frames: stream ? this.#stream() : this.#json(),
      onAbandon: () => {
        if (this.#sent >= (this.#break?.afterEvents ?? this.eventCount)) return;
        this.#end(false);
        this.#book(stream ? this.#sent : this.eventCount, "abandoned");
      },
    };
  }

  *#stream(): Generator<Frame> {
    for (const event of this.#events) {
      if (this.#sent === this.#break?.afterEvents)
        return yield* breakOff(this.#break, this.#events[0] ?? event);
      yield* leadIn(event, this.#outgoing.draft.parts, this.#options);
      this.#sent++;
      if (event.type === "message_stop") this.#end(true);
      yield formatEvent(event);
    }
    yield lastFrame();
  }

  *#json(): Generator<Frame> {
    for (const { delayMs } of this.#outgoing.draft.parts) if (delayMs) yield { waitMs: delayMs };
    const json = JSON.stringify(this.#outgoing.message);
    this.#sent = this.eventCount;
    this.#end(true);
    yield this.#break ? json.slice(0, json.length / 2) : json;
    yield lastFrame(this.#break?.how);
  }

  #end(whole: boolean): void {
    if (!this.#ended) this.#outgoing.onEnd(whole);
    this.#ended = true;
  }

  #book(events: number, fault: LoggedRequest["fault"]): void {
    const { request, draft, message, entry } = this.#outgoing;
    const progress: Progress = { begun: 0, finished: 0 };
    for (const { type } of this.#events.slice(0, events)) {
      if (type === "content_block_start") progress.begun++;
      if (type === "content_block_stop") progress.finished++;
    }
    const delivered: BetaContentBlock[] = request.stream ? message.content.slice(0, progress.finished) : [];
    Object.assign(entry, { fault, delivered, usage: usageOf(request, draft, progress) });
  }
}
