/** Whole blocks and messages as the stream events that would have made them. Each event is the host's to change. */

import type { Block } from "../../protocol/blocks.ts";
import type { Received, StreamEvent } from "../../protocol/fold.ts";
import { copy } from "../../protocol/json.ts";

export function messageStart(message: Received): StreamEvent {
  const opening = { ...message, content: [], stop_reason: null, stop_sequence: null };
  return { type: "message_start", message: copy(opening) } as StreamEvent;
}

export function messageEnd(message: Received): StreamEvent[] {
  const { id, type, role, model, content, usage, context_management, input_transformations, ...delta } =
    message;
  const last = copy({
    type: "message_delta",
    delta,
    usage,
    context_management,
    input_transformations,
  });
  return [last, { type: "message_stop" }] as StreamEvent[];
}

/** All of a block's events but its stop. */
export function blockOpening(block: Block, index: number): StreamEvent[] {
  const [start, deltas] = takeApart(copy(block));
  return [
    { type: "content_block_start", index, content_block: start },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  ] as StreamEvent[];
}

export function blockStop(index: number): StreamEvent {
  return { type: "content_block_stop", index } as StreamEvent;
}

function takeApart(block: Block): [start: object, deltas: object[]] {
  switch (block.type) {
    case "text":
      return [
        { ...block, text: "", ...(block.citations && { citations: [] }) },
        [
          ...(block.citations ?? []).map((citation) => ({ type: "citations_delta", citation })),
          { type: "text_delta", text: block.text },
        ],
      ];
    case "thinking":
      return [
        { ...block, thinking: "", signature: "" },
        [
          { type: "thinking_delta", thinking: block.thinking },
          ...(block.signature ? [{ type: "signature_delta", signature: block.signature }] : []),
        ],
      ];
    case "compaction":
      return [{ ...block, content: null }, [{ ...block, type: "compaction_delta" }]];
    case "tool_use":
    case "server_tool_use": {
      const json = JSON.stringify(block.input ?? {});
      return [
        { ...block, input: {} },
        [{ type: "input_json_delta", partial_json: json === "{}" ? "" : json }],
      ];
    }
    default:
      return [block, []];
  }
}
