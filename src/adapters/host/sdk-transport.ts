import { type Client, clientTransport, type Transport } from "../../runtime/transport.ts";

/** Sends through an SDK client, with the headers that the host gave for this one call. */
export function sdkTransport(client: Client, headers: Record<string, string | undefined> = {}): Transport {
  const create: Client["beta"]["messages"]["create"] = (params, options) =>
    client.beta.messages.create(params, {
      ...options,
      headers: { ...(headers as Record<string, string>), ...options.headers },
    });
  return clientTransport({ beta: { messages: { create } } });
}
