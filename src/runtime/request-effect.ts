/**
 * One request, from its first byte to its last. The chart hears of block and response boundaries;
 * deltas go straight to the caller, since an event for each would triple the CPU of a stream.
 */
import { createParser } from "eventsource-parser";
import { fromCallback } from "xstate";
import type { Effects, RequestCommand, RequestOrder } from "../../machines/effects.ts";
import type { MachineEvent } from "../../machines/events.ts";
import { type Block, isAdvice, isAdvisorCall } from "../protocol/blocks.ts";
import { readAdvice } from "../protocol/consult.ts";
import { messageOf } from "../protocol/errors.ts";
import { classify, type Failure, failure } from "../protocol/failures.ts";
import { type FoldObserver, type Received, type StreamEvent, StreamFolder } from "../protocol/fold.ts";
import { joinDeltas } from "../protocol/join-deltas.ts";
import { copy } from "../protocol/json.ts";
import type { Role } from "../protocol/usage.ts";
import { turnToFinish, turnToSend } from "./lockstep.ts";
import { spanEnds } from "./tracing.ts";
import { causedBy, httpFailure, type Transport } from "./transport.ts";

export type Delta = { type: "text"; text: string } | { type: "thinking"; text: string };

export interface RequestHooks {
  /** The executor's text and thinking, as they arrive. */
  onDelta?(delta: Delta): void;
  /** Each event that made sense, of the executor or a client-side advisor, with its message so far. */
  onStreamEvent?(event: StreamEvent, message: Received, role: Role): void;
}

/** How long a finished response may take to close its body, which lets its connection be used again. */
const CLOSE_GRACE_MS = 250;

export function requestEffect(
  wiringOf: (system: object) => RequestHooks & { transport: Transport },
): Effects["request"] {
  return fromCallback<RequestCommand>(({ sendBack, receive, system }) => {
    const wiring = wiringOf(system);
    let exchange: Exchange | undefined;
    const report = (event: MachineEvent): void => {
      if (event.type === "response.completed" || event.type === "response.failed") exchange = undefined;
      event.at = Date.now();
      sendBack(event);
    };
    receive((command) => {
      if (command.type === "send") {
        exchange = new Exchange(command, wiring, report);
        void exchange.run(wiring.transport);
      } else if (!(command.ifUnsent && exchange?.isSent)) exchange?.end(command.failure);
    });
    return () => exchange?.release();
  });
}

class Exchange implements FoldObserver {
  isSent = false;
  readonly #input: RequestOrder;
  readonly #hooks: RequestHooks;
  readonly #report: (event: MachineEvent) => void;
  readonly #folder = new StreamFolder(this);
  readonly #controller = new AbortController();
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #lastLife = 0;
  #isOver = false;
  #isDrained = false;
  /** How many blocks have gone to the chart with advice. */
  #reported = 0;
  #awaitsAdvice = false;

  constructor(input: RequestOrder, hooks: RequestHooks, report: (event: MachineEvent) => void) {
    this.#input = input;
    this.#hooks = hooks;
    this.#report = report;
  }

  async run(transport: Transport): Promise<void> {
    await turnToSend();
    if (this.#isOver) return;
    this.isSent = true;
    this.#lastLife = Date.now();
    this.#watch();
    try {
      const response = await transport(this.#input.request, this.#controller.signal);
      if ("kind" in response) return this.end(response, response.kind === "timeout" && !response.status);
      // A gateway may answer a request to stream with the whole message.
      if (response.headers.get("content-type")?.startsWith("application/json"))
        this.#pushWhole(await response.json());
      else if (response.body) await this.#read(response.body);
      this.#isDrained = true;
      await turnToFinish();
      this.end(failure("broken_stream", "The stream ended before message_stop."));
    } catch (error) {
      // Middleware that joins responses fails in mid-stream with the error of a later request.
      const broken = httpFailure(error) ?? failure("broken_stream", `The stream broke: ${messageOf(error)}.`);
      this.end(causedBy(error, broken));
    }
  }

  /** Reports the response if it is whole, and `cause` if it is not. */
  end(cause: Failure, reached = this.isSent): void {
    if (this.#isOver) return;
    this.release();
    const folded = this.#folder.result();
    const event: MachineEvent =
      folded && this.#folder.done
        ? { type: "response.completed", folded }
        : { type: "response.failed", failure: cause, folded, reached };
    const spanEnd = spanEnds.get(this.#controller.signal);
    if (spanEnd) void spanEnd.then(() => this.#report(event));
    else this.#report(event);
  }

  release(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    clearTimeout(this.#timer);
    if (this.#isDrained) return;
    this.#controller.abort();
    this.#reader?.cancel().catch(() => {});
  }

  /** One timer, moved only when it fires, is cheaper than a new one for each chunk. */
  #watch = (): void => {
    const { idleTimeoutMs } = this.#input;
    const left = this.#lastLife + idleTimeoutMs - Date.now();
    if (left > 0) this.#timer = setTimeout(this.#watch, left);
    else this.end(failure("timeout", `The API was silent for ${idleTimeoutMs} ms.`));
  };

  async #read(body: ReadableStream<Uint8Array>): Promise<void> {
    const parser = createParser({ onEvent: ({ data }) => this.#push(data) });
    const decoder = new TextDecoder();
    this.#reader = body.getReader();
    while (!this.#isOver) {
      const { done, value } = await this.#reader.read();
      if (done) return;
      this.#lastLife = Date.now();
      parser.feed(joinDeltas(decoder.decode(value, { stream: true })));
    }
    await this.#reader.cancel();
  }

  #push(data: string): void {
    if (this.#isOver || this.#folder.done || data === "") return;
    const event: StreamEvent | { type: "error" } = JSON.parse(data);
    if (event.type === "error") {
      this.end(classify(event));
      return;
    }
    this.#folder.push(event);
    const { folded } = this.#folder;
    if (folded && !this.#isOver)
      this.#hooks.onStreamEvent?.(event, folded.message, this.#input.request.info.role);
    if (event.type !== "message_stop") return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.end(failure("timeout", "")), CLOSE_GRACE_MS);
  }

  #pushWhole(message: { type?: string }): void {
    const events =
      message.type === "error" ? [message] : [{ type: "message_start", message }, { type: "message_stop" }];
    for (const event of events) this.#push(JSON.stringify(event));
  }

  started(): void {
    if (this.#input.reportsStart) this.#report({ type: "response.started" });
  }

  delta(type: Delta["type"], text: string): void {
    if (this.#input.request.info.role === "executor" && !this.#isOver) this.#hooks.onDelta?.({ type, text });
  }

  opened(block: Block): void {
    if (!this.#awaitsAdvice || isAdvisorCall(block)) return;
    this.#awaitsAdvice = false;
    this.#report({ type: "consult.deferred" });
  }

  closed(block: Block, content: readonly Block[]): void {
    if (isAdvisorCall(block)) {
      this.#awaitsAdvice = true;
      this.#report({ type: "consult.called", id: block.id });
    } else if (block.type === "advisor_tool_result") {
      // The chart freezes what it is given, and a block that is still open must stay ours to fill.
      const blocks = isAdvice(block) ? copy(content.slice(this.#reported)) : [];
      this.#reported += blocks.length;
      this.#awaitsAdvice = false;
      this.#report({ type: "consult.answered", id: block.tool_use_id, advice: readAdvice(block), blocks });
    }
  }
}
