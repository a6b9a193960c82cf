/** A body of server-sent events. Events that are written together, as from one network read, share a chunk. */
const encoder = new TextEncoder();

export class EventBody {
  readonly stream: ReadableStream<Uint8Array>;
  /** Resolves with the first event, after which the response can no longer be an HTTP error. */
  readonly opened: Promise<void>;
  isOpen = false;
  #open = (): void => {};
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  #unsent = "";

  constructor(onCancel: () => void) {
    this.opened = new Promise((resolve) => {
      this.#open = resolve;
    });
    this.stream = new ReadableStream({
      start: (controller) => {
        this.#controller = controller;
      },
      cancel: () => {
        this.#controller = undefined;
        onCancel();
      },
    });
  }

  write(event: { type: string }): void {
    if (this.#unsent === "") void Promise.resolve().then(this.#flush);
    this.#unsent += `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
    if (!this.isOpen) this.#open();
    this.isOpen = true;
  }

  close(): void {
    this.#flush();
    this.#controller?.close();
    this.#controller = undefined;
  }

  /** Ends the body as an aborted `fetch` does. */
  abort(reason: unknown): void {
    this.#controller?.error(reason);
    this.#controller = undefined;
  }

  #flush = (): void => {
    if (this.#unsent !== "") this.#controller?.enqueue(encoder.encode(this.#unsent));
    this.#unsent = "";
  };
}
