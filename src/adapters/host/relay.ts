/** Runs the chart for one request of a host. */
import type { TurnResult } from "../../../machines/events.ts";
import type { History } from "../../history/history.ts";
import type { Block } from "../../protocol/blocks.ts";
import type { Received } from "../../protocol/fold.ts";
import { Driver } from "../../runtime/driver.ts";
import { type ConversationEvent, Listeners } from "../../runtime/listeners.ts";
import type { Transport } from "../../runtime/transport.ts";
import { openingCommand, openingHistory } from "./opening.ts";
import type { HostOptions } from "./options.ts";
import type { TurnRecord } from "./record.ts";
import { blankMessage, replyContent, replyMessage } from "./reply.ts";
import type { HostRequest } from "./request.ts";
import { settingsFor } from "./settings.ts";
import { Splicer, type StreamSink } from "./splicer.ts";

export interface RelayInput {
  request: HostRequest;
  options: HostOptions;
  transport: Transport;
  /** What the adapter found in its host's messages. */
  records?: readonly TurnRecord[];
  /** Where the reply streams to, if the host asked for a stream. */
  sink?: StreamSink;
  /** The adapter's own listener. */
  onEvent?(event: ConversationEvent): void;
}

export class Relay {
  readonly #request: HostRequest;
  readonly #blank: Received;
  readonly #driver: Driver;
  readonly #splicer: Splicer | undefined;
  readonly #controller = new AbortController();

  /** Throws a `ConversationError` if the request cannot be served with these options. */
  constructor({ request, options, transport, records, sink, onEvent }: RelayInput) {
    const settings = settingsFor(request, options, sink !== undefined);
    const listeners = new Listeners();
    if (options.onEvent) listeners.add("*", (event) => options.onEvent?.(event, request));
    this.#blank = blankMessage(request.model);
    const splicer = sink && new Splicer(sink, this.#blank, () => replyContent(this.history));
    this.#request = request;
    this.#splicer = splicer;
    this.#driver = new Driver(
      { transport, toolbox: new Map(), onStreamEvent: splicer?.hear.bind(splicer) },
      { input: { settings, history: openingHistory(request.messages, records) } },
      (event) => {
        onEvent?.(event);
        listeners.emit(event);
      },
    );
  }

  get history(): History {
    return this.#driver.context.history;
  }

  /** The whole reply, once the turn has ended. After a failure, what the chart kept of it. */
  get reply(): Received {
    return replyMessage(this.history, this.#blank);
  }

  /** Rejects with a `ConversationError` if the turn failed, and with the signal's reason on an abort. */
  async run(signal?: AbortSignal | null): Promise<TurnResult> {
    const result = await this.#driver.run({
      command: () => openingCommand(this.history, this.#request.messages),
      signals: [signal ?? undefined, this.#controller.signal],
    });
    signal?.throwIfAborted();
    this.#controller.signal.throwIfAborted();
    return result;
  }

  /** Streams a block of the adapter's own. */
  show(block: Block): void {
    this.#splicer?.show(block);
  }

  /** Streams the rest of the reply. */
  finish(): void {
    this.#splicer?.finish(this.reply);
  }

  /** For a host that has stopped reading. */
  abort(): void {
    this.#controller.abort();
  }
}
