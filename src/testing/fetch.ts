import type { Reply } from "./frames.ts";
import { type Chunking, toBody } from "./response-body.ts";
import type { HttpRequest } from "./route.ts";

/** Answers a request; `undefined` drops the connection. */
export type Handler = (request: HttpRequest) => Reply | undefined;

export function createFetch(handle: Handler, chunking?: Chunking): typeof fetch {
  return async (input, init = {}) => {
    const base = input instanceof Request ? input : undefined;
    const signal = init.signal ?? base?.signal;
    const body = init.body ?? base?.body;
    const text = await (typeof body === "string" ? body : new Response(body).text());
    signal?.throwIfAborted();
    const reply = handle({
      method: (init.method ?? base?.method ?? "GET").toUpperCase(),
      url: base?.url ?? String(input),
      headers: new Headers(init.headers ?? base?.headers),
      text,
    });
    if (!reply) throw new TypeError("fetch failed", { cause: new Error("other side closed") });
    return new Response(toBody(reply, signal, chunking), { status: reply.status, headers: reply.headers });
  };
}
