import type { Transport } from "../../runtime/transport.ts";

/** The headers of the executor's latest response, such as its request id and rate limits, for a body of ours. */
export class ReplyHeaders {
  #latest: Headers | undefined;

  watch(transport: Transport): Transport {
    return async (request, signal) => {
      const response = await transport(request, signal);
      if ("headers" in response && request.info.role === "executor") this.#latest = response.headers;
      return response;
    };
  }

  respond(body: string | ReadableStream<Uint8Array>): Response {
    const headers = forNewBody(this.#latest);
    headers.set("content-type", typeof body === "string" ? "application/json" : "text/event-stream");
    return new Response(body, { headers });
  }
}

export function forNewBody(original: Headers | undefined): Headers {
  const headers = new Headers(original);
  for (const name of ["content-length", "content-encoding", "transfer-encoding"]) headers.delete(name);
  return headers;
}
