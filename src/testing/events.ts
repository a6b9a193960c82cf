import type { BetaMessage, BetaUsage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Part } from "./usage.ts";
import type { Block } from "./wire.ts";

export interface StreamEvent {
  type: string;
  index?: number;
  [field: string]: unknown;
}

/** The events of a whole response. `opening` is the usage known when it starts. */
export function toEvents(
  message: BetaMessage,
  parts: readonly Part[],
  opening: BetaUsage,
  deltaCharacters: number,
): StreamEvent[] {
  const { stop_reason, stop_sequence, stop_details } = message;
  const { iterations, server_tool_use, output_tokens_details, ...openingUsage } = opening;
  const { cache_creation, service_tier, inference_geo, speed, ...closingUsage } = message.usage;
  const unfinished = { content: [], stop_reason: null, stop_sequence: null, stop_details: null };
  const events: StreamEvent[] = [
    { type: "message_start", message: { ...message, ...unfinished, usage: openingUsage } },
  ];
  for (const [index, part] of parts.entries()) {
    const [content_block, deltas] = unfold(part, deltaCharacters);
    events.push({ type: "content_block_start", index, content_block });
    for (const delta of deltas) events.push({ type: "content_block_delta", index, delta });
    events.push({ type: "content_block_stop", index });
  }
  events.push(
    { type: "message_delta", delta: { stop_reason, stop_sequence, stop_details }, usage: closingUsage },
    { type: "message_stop" },
  );
  return events;
}

export function formatEvent(event: StreamEvent): string {
  return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}

/** A block as it opens, and the deltas that complete it. */
function unfold({ block, cutJson }: Part, size: number): [Block, object[]] {
  const pieces = (type: string, field: string, text: unknown) =>
    split(String(text ?? ""), size).map((piece) => ({ type, [field]: piece }));
  switch (block.type) {
    case "text": {
      const citations = Array.isArray(block.citations) ? block.citations : undefined;
      const cited = (citations ?? []).map((citation) => ({ type: "citations_delta", citation }));
      return [
        { ...block, text: "", ...(citations && { citations: [] }) },
        [...cited, ...pieces("text_delta", "text", block.text)],
      ];
    }
    case "thinking": {
      const signed = { type: "signature_delta", signature: block.signature };
      return [
        { ...block, thinking: "", signature: "" },
        [...pieces("thinking_delta", "thinking", block.thinking), signed],
      ];
    }
    case "tool_use":
    case "server_tool_use":
    case "mcp_tool_use": {
      const json = cutJson ?? JSON.stringify(block.input);
      const rest = pieces("input_json_delta", "partial_json", json === "{}" ? "" : json);
      return [{ ...block, input: {} }, [{ type: "input_json_delta", partial_json: "" }, ...rest]];
    }
    case "compaction": {
      const { content, encrypted_content } = block;
      return [{ ...block, content: null }, [{ type: "compaction_delta", content, encrypted_content }]];
    }
    default:
      return [block, []];
  }
}

/** Cuts text into pieces of `size` characters, never inside a surrogate pair. */
function split(text: string, size: number): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = start + size + ((text.codePointAt(start + size - 1) ?? 0) > 0xffff ? 1 : 0);
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}
