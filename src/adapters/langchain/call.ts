/** One call of the model: what `ChatAnthropic` gets in place of the SDK's answer, and what came of it. */

import type { BaseMessage } from "@langchain/core/messages";
import { type Block, isAdvisorBlock } from "../../protocol/blocks.ts";
import type { Received, StreamEvent } from "../../protocol/fold.ts";
import { copy } from "../../protocol/json.ts";
import type { Transport } from "../../runtime/transport.ts";
import type { HostOptions } from "../host/options.ts";
import { Relay } from "../host/relay.ts";
import type { HostRequest } from "../host/request.ts";
import type { StreamSink } from "../host/splicer.ts";
import { Stash } from "../host/stash.ts";
import { stashMessage } from "./messages.ts";
import { metadataOf } from "./metadata.ts";

export class Call {
  readonly messages: BaseMessage[];
  readonly #stash = new Stash();
  readonly #options: HostOptions;
  readonly #transport: Transport;
  #relay!: Relay;

  constructor(messages: readonly BaseMessage[], options: HostOptions, transport: Transport) {
    this.messages = messages.map((message) => stashMessage(message, this.#stash));
    this.#options = options;
    this.#transport = transport;
  }

  /** For `response_metadata`, once the turn has ended. */
  get metadata(): Record<string, unknown> {
    return metadataOf(this.#relay.history);
  }

  async complete(request: HostRequest, signal?: AbortSignal | null): Promise<Received> {
    await this.#open(request).run(signal);
    const { reply } = this.#relay;
    return copy({ ...reply, content: reply.content.filter(isShown) });
  }

  /** Leaving the loop aborts the request. */
  async *stream(request: HostRequest, signal?: AbortSignal | null): AsyncGenerator<StreamEvent> {
    const unread: StreamEvent[] = [];
    let wake = (): void => {};
    let isOver = false;
    const write = (event: StreamEvent): void => {
      if ((event.type as string) !== "ping") unread.push(event);
      wake();
    };
    const relay = this.#open(request, { write, takes: isShown });
    const run = relay.run(signal).then(() => relay.finish());
    const end = (): void => {
      isOver = true;
      wake();
    };
    run.then(end, end);
    try {
      while (unread.length > 0 || !isOver) {
        if (unread.length === 0)
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        for (const event of unread.splice(0)) yield event;
      }
      await run;
    } finally {
      if (!isOver) relay.abort();
    }
  }

  #open(request: HostRequest, sink?: StreamSink): Relay {
    this.#relay = new Relay({
      request: this.#stash.restore(request),
      options: this.#options,
      transport: this.#transport,
      records: this.#stash.records,
      sink,
    });
    return this.#relay;
  }
}

/** LangChain would keep an advisor's call and drop its result. Without both, the content suits any model. */
function isShown(block: Block): boolean {
  return !isAdvisorBlock(block);
}
