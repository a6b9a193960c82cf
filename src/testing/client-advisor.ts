/** A client-side advisor: the client answers a tool named `advisor` by quoting the transcript to a model. */
import { ApiFailure } from "./api-failure.ts";
import type { Memory } from "./memory.ts";
import { type ConsultStep, consult } from "./steps.ts";
import { toBlocks, type WireRequest } from "./wire.ts";

const STATUSES: Record<string, number> = {
  overloaded: 529,
  too_many_requests: 429,
  model_not_found: 404,
  prompt_too_long: 400,
};

/** The consult that a request to the advisor model stands for; `undefined` for any other request. */
export function findQuotedConsult(request: WireRequest, memory: Memory): ConsultStep | undefined {
  const [message] = request.messages;
  if (request.tools?.length || !request.system || request.messages.length !== 1) return undefined;
  const texts = toBlocks(message?.content).map(({ text }) => text);
  if (!texts[0]?.startsWith("<transcript>")) return undefined;
  const ids = texts.join("\n").match(/\btoolu_[a-z0-9]+/g) ?? [];
  return ids.map((id) => memory.consults.get(id)).findLast((step) => step) ?? consult();
}

/** The HTTP error that stands for an advisor's error code. */
export function failureOf(code: string, model: string): ApiFailure {
  const messages: Record<string, string> = {
    model_not_found: `model: ${model}`,
    prompt_too_long: "prompt is too long: 1000001 tokens > 1000000 maximum",
  };
  return new ApiFailure(STATUSES[code] ?? 500, { message: messages[code] });
}
