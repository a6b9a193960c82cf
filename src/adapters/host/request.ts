/** A Messages request as a host wrote it. */
import type { MessageCreateParamsBase } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { assertHistory } from "../../history/shape.ts";
import { isRecord } from "../../protocol/json.ts";

/** The body, and the betas from its header. */
export type HostRequest = MessageCreateParamsBase;

/** Undefined for text that is not a Messages request, which only the API can answer in its own words. */
export function parseRequest(text: string, headers: Headers): HostRequest | undefined {
  try {
    const body: HostRequest = JSON.parse(text);
    assertHistory(body.messages);
    const { model, max_tokens: maxTokens, tools } = body;
    const areTools = tools == null || (Array.isArray(tools) && tools.every(isRecord));
    if (typeof model !== "string" || !(maxTokens > 0) || !areTools) return undefined;
    return { ...body, betas: betasIn(headers) };
  } catch {
    return undefined;
  }
}

export function betasIn(headers: Headers): string[] {
  return headers.get("anthropic-beta")?.match(/[^,\s]+/g) ?? [];
}
