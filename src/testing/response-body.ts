import type { Frame, Reply } from "./frames.ts";

/** The size of each chunk of a body in bytes, or a function asked for each. */
export type Chunking = number | (() => number);

type Chunk = Uint8Array | Exclude<Frame, string>;

const encoder = new TextEncoder();

/** Plays a reply's frames as the client reads them. An abort or cancel leaves no timer or listener. */
export function toBody(
  reply: Reply,
  signal?: AbortSignal | null,
  chunking?: Chunking,
): ReadableStream<Uint8Array> {
  const chunks = toChunks(reply.frames, chunking);
  let timer: ReturnType<typeof setTimeout> | undefined;
  let onAbort: () => void;

  function release(): void {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  }

  function abandon(): void {
    release();
    reply.onAbandon?.();
  }

  function advance(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> | undefined {
    const { done, value: chunk } = chunks.next();
    if (done) return undefined;
    if (ArrayBuffer.isView(chunk)) return void controller.enqueue(chunk);
    if ("waitMs" in chunk) {
      return new Promise((resolve) => {
        if (Number.isFinite(chunk.waitMs))
          timer = setTimeout(() => resolve(advance(controller)), chunk.waitMs);
      });
    }
    release();
    return void (chunk.end === "close" ? controller.close() : controller.error(new TypeError("terminated")));
  }

  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        onAbort = () => {
          abandon();
          controller.error(signal?.reason);
        };
        if (signal?.aborted) onAbort();
        else signal?.addEventListener("abort", onAbort);
      },
      pull: advance,
      cancel: abandon,
    },
    // Nothing is sent ahead of the reader, so a reset loses nothing that came before it.
    { highWaterMark: 0 },
  );
}

/** Encodes frames: one chunk each, or cut to size across their boundaries up to the next wait. */
function* toChunks(frames: Iterable<Frame>, chunking?: Chunking): Generator<Chunk, undefined> {
  if (chunking === undefined) {
    for (const frame of frames) yield typeof frame === "string" ? encoder.encode(frame) : frame;
    return;
  }
  const nextSize = () => Math.max(1, Math.floor(typeof chunking === "number" ? chunking : chunking()) || 1);
  let size = nextSize();
  let bytes: Uint8Array = new Uint8Array();
  let text = "";
  for (const frame of frames) {
    const flush = typeof frame !== "string";
    if (!flush) text += frame;
    if (!flush && bytes.length + text.length < size) continue;
    bytes = join(bytes, encoder.encode(text));
    text = "";
    while (bytes.length >= (flush ? 1 : size)) {
      yield bytes.slice(0, size);
      bytes = bytes.subarray(size);
      size = nextSize();
    }
    if (flush) yield frame;
  }
}

function join(head: Uint8Array, tail: Uint8Array): Uint8Array {
  const joined = new Uint8Array(head.length + tail.length);
  joined.set(head);
  joined.set(tail, head.length);
  return joined;
}
