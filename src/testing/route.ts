import { ApiFailure, refuse } from "./api-failure.ts";
import { isRecord } from "./wire.ts";

const MAX_BODY_BYTES = 128 * 1024 * 1024;
const BEDROCK = /\/model\/(.+)\/invoke(-with-response-stream)?$/;
const VERTEX = /\/models\/([^/]+):(?:streamRawPredict|rawPredict)$/;

export interface HttpRequest {
  method: string;
  url: string;
  headers: Headers;
  text: string;
}

/** A request in the Claude API's own form, whichever platform's form it came in. */
export interface Routed {
  /** The body as sent. */
  sent: Record<string, unknown>;
  body: Record<string, unknown>;
  betas: string[];
  version: string | undefined;
}

export function route({ method, url, headers, text }: HttpRequest): Routed {
  const { pathname } = new URL(url, "http://simulator.invalid");
  const [, model, streams] = BEDROCK.exec(pathname) ?? VERTEX.exec(pathname) ?? [];
  if (method !== "POST" || !(model || pathname.endsWith("/messages"))) throw new ApiFailure(404);

  const sent = parse(text);
  const betas = headers.get("anthropic-beta")?.match(/[^,\s]+/g) ?? [];
  if (!model) return { sent, body: sent, betas, version: headers.get("anthropic-version") ?? undefined };
  const { anthropic_version, anthropic_beta, ...body } = sent;
  return {
    sent,
    body: { ...body, model: decodeURIComponent(model), ...(streams && { stream: true }) },
    betas: [...new Set([...betas, ...(Array.isArray(anthropic_beta) ? anthropic_beta : [])])],
    version: String(anthropic_version),
  };
}

function parse(text: string): Record<string, unknown> {
  // No UTF-16 unit takes more than three bytes, so most bodies need no encoding to be measured.
  if (text.length * 3 > MAX_BODY_BYTES && new TextEncoder().encode(text).length > MAX_BODY_BYTES) {
    throw new ApiFailure(413, { rule: "R37" });
  }
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch (error) {
    refuse("R18", `The request body is not valid JSON: ${(error as Error).message}`);
  }
  return isRecord(body) ? body : refuse("R18", "body: Input should be a valid dictionary");
}
