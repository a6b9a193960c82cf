/**
 * A client-side consult is a call and, in a message of its own, a result. A host takes one assistant
 * message per request, so it is shown the consult as the server's pair of blocks, under an id that says
 * so. On the way back, the pair is taken apart again.
 */
import { resultText } from "../../../machines/policies/client-advisor.ts";
import {
  type AdvisorResult,
  type Block,
  blocksOf,
  type Message,
  pairId,
  type ToolCall,
  type ToolResult,
} from "../../protocol/blocks.ts";
import { failedAdvice } from "../../protocol/consult.ts";

const PREFIX = "srvtoolu_client_";

function isClientConsult(block: Block): boolean {
  return pairId(block)?.startsWith(PREFIX) === true;
}

/** The id that the consult's events have. */
export function consultIdOf({ tool_use_id: id }: AdvisorResult): string {
  return id.startsWith(PREFIX) ? id.slice(PREFIX.length) : id;
}

export function toServerPair(call: ToolCall, result: ToolResult, errorCode: string | undefined): Block[] {
  const id = PREFIX + call.id;
  const content = errorCode
    ? { type: "advisor_tool_result_error", error_code: errorCode }
    : { type: "advisor_result", text: result.content };
  return [
    { ...call, type: "server_tool_use", id },
    { type: "advisor_tool_result", tool_use_id: id, content },
  ] as Block[];
}

export function withClientConsults(messages: readonly Message[]): readonly Message[] {
  return messages.some(holdsPair)
    ? messages.flatMap((message) => (holdsPair(message) ? split(message) : message))
    : messages;
}

function holdsPair(message: Message): boolean {
  return message.role === "assistant" && blocksOf(message).some(isClientConsult);
}

function split(message: Message): Message[] {
  const parts: Message[] = [];
  let content: Block[] = [];
  for (const block of blocksOf(message)) {
    const id = pairId(block)?.slice(PREFIX.length) as string;
    if (!isClientConsult(block)) {
      content.push(block);
    } else if (block.type === "advisor_tool_result") {
      parts.push({ role: "assistant", content }, { role: "user", content: [toToolResult(id, block)] });
      content = [];
    } else {
      content.push({ ...block, type: "tool_use", id } as ToolCall);
    }
  }
  return content.length > 0 ? [...parts, { role: "assistant", content }] : parts;
}

function toToolResult(id: string, { content, cache_control }: AdvisorResult): ToolResult {
  const outcome =
    content?.type === "advisor_result"
      ? { content: content.text }
      : {
          content: resultText(
            failedAdvice((content as { error_code?: string })?.error_code ?? "unavailable"),
          ),
          is_error: true,
        };
  return { type: "tool_result", tool_use_id: id, ...outcome, ...(cache_control && { cache_control }) };
}
