/** Sends planned requests to where the host sent its own, with the host's headers. */
import { messageOf } from "../../protocol/errors.ts";
import { classify, failure } from "../../protocol/failures.ts";
import { bodyOf, causedBy, type Transport } from "../../runtime/transport.ts";

/** The cause behind a refusal is the API's response, with its body still to be read. */
export function fetchTransport(send: typeof fetch, url: string, init: RequestInit): Transport {
  return async (request, signal) => {
    const headers = new Headers(init.headers);
    const { betas = [] } = request.params;
    headers.delete("content-length");
    headers.set("content-type", "application/json");
    if (betas.length > 0) headers.set("anthropic-beta", betas.join(","));
    else headers.delete("anthropic-beta");
    try {
      const response = await send(url, { ...init, method: "POST", headers, body: bodyOf(request), signal });
      if (response.ok) return response;
      const text = await response.text();
      const { status } = response;
      const refusal = classify(parsed(text), { status, headers: response.headers, now: Date.now() });
      return causedBy(new Response(text || null, { status, headers: response.headers }), refusal);
    } catch (error) {
      return causedBy(error, failure("connection", `The connection failed: ${messageOf(error)}.`));
    }
  };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text.slice(0, 1000);
  }
}
