/** One call of the model: the `fetch` that the provider sees, and what came of it. */
import type { History } from "../../history/history.ts";
import type { Block, Message } from "../../protocol/blocks.ts";
import { ConversationError } from "../../protocol/errors.ts";
import type { ConversationEvent } from "../../runtime/listeners.ts";
import { type Client, clientTransport, type Transport } from "../../runtime/transport.ts";
import { consultIdOf } from "../host/client-consults.ts";
import { EventBody } from "../host/event-body.ts";
import { fetchTransport } from "../host/fetch-transport.ts";
import type { HostOptions } from "../host/options.ts";
import { recordOf } from "../host/record.ts";
import { Relay } from "../host/relay.ts";
import { ReplyHeaders } from "../host/reply-headers.ts";
import { betasIn } from "../host/request.ts";
import { Stash } from "../host/stash.ts";
import { ConsultParts } from "./consult-parts.ts";
import type { CallOptions, Prompt } from "./model-types.ts";
import { stashPrompt } from "./prompt.ts";
import { Shortcut } from "./shortcut.ts";

export class Call {
  readonly prompt: Prompt;
  readonly consults = new ConsultParts();
  /** Absent where the provider must see every delta: to report it raw, or to hold text back for JSON. */
  readonly shortcut: Shortcut | undefined;
  /** The provider's messages, with the recorded blocks back in place. */
  messages: Message[] = [];
  /** Why the turn failed after its stream had begun. */
  error: ConversationError | undefined;
  readonly #stash = new Stash();
  readonly #given: CallOptions;
  readonly #options: HostOptions;
  readonly #sender: Client | typeof fetch;
  #relay!: Relay;
  #body: EventBody | undefined;

  constructor(given: CallOptions, options: HostOptions, sender: Client | typeof fetch) {
    this.prompt = stashPrompt(given.prompt, this.#stash);
    if (!given.includeRawChunks && given.responseFormat?.type !== "json") this.shortcut = new Shortcut();
    this.#given = given;
    this.#options = options;
    this.#sender = sender;
  }

  get history(): History {
    return this.#relay.history;
  }

  /** Rejects with a `ConversationError`, which the AI SDK does not retry on top of our retries. */
  readonly fetch: typeof fetch = async (url, init = {}) => {
    const request = this.#stash.restore({
      ...JSON.parse(init.body as string),
      betas: betasIn(new Headers(init.headers)),
    });
    const headers = new ReplyHeaders();
    const body = request.stream ? new EventBody(() => this.abort()) : undefined;
    this.messages = request.messages;
    this.#body = body;
    this.#relay = new Relay({
      request,
      options: this.#options,
      records: this.#stash.records,
      transport: headers.watch(this.#transport(String(url), init)),
      sink: body && {
        write: (event) => this.shortcut?.takes(event) || body.write(event),
        takes: (block) => this.consults.takes(block),
      },
      onEvent: (event) => this.#hear(event),
    });
    if (!body) return headers.respond(await this.#generate());
    await Promise.race([body.opened, this.#stream(body)]);
    return headers.respond(body.stream);
  };

  abort(): void {
    this.#relay.abort();
  }

  #transport(url: string, init: RequestInit): Transport {
    const sender = this.#sender;
    return typeof sender === "function"
      ? fetchTransport(sender, url, init)
      : clientTransport(sender, ownHeaders(this.#given));
  }

  async #generate(): Promise<string> {
    await this.#relay.run(this.#given.abortSignal);
    const { reply } = this.#relay;
    const content = reply.content.flatMap((block): Block[] => {
      if (block.type !== "advisor_tool_result") return this.consults.takes(block) ? [block] : [];
      const id = consultIdOf(block);
      return [this.consults.callOf(id), this.consults.resultOf(id)];
    });
    return JSON.stringify({ ...reply, content });
  }

  /** A stream that fails is still ended in good form, so that its record reaches the application. */
  async #stream(body: EventBody): Promise<void> {
    try {
      await this.#relay.run(this.#given.abortSignal);
    } catch (error) {
      if (!body.isOpen) throw error;
      if (!(error instanceof ConversationError)) return body.abort(error);
      this.error = error;
    }
    for (const [id, { result }] of this.consults.outcomes) {
      if ("deferred" in result) this.#relay.show(this.consults.resultOf(id));
    }
    this.#relay.finish();
    body.close();
  }

  #hear(event: ConversationEvent): void {
    if (event.type === "consultStarted") {
      this.#relay.show(this.consults.start(event.id, event.model));
    } else if (event.type === "consultFinished") {
      const record = this.#body && !event.consult.errorCode ? recordOf(this.history) : undefined;
      this.#relay.show(this.consults.finish(event.consult, record));
    }
  }
}

/** The betas among them have gone into the request, where the chart adds its own. */
function ownHeaders({ headers }: CallOptions): CallOptions["headers"] {
  return Object.fromEntries(
    Object.entries(headers ?? {}).filter(([name]) => name.toLowerCase() !== "anthropic-beta"),
  );
}
