/** Hand-written responses, for what the simulator would never send. */
import Anthropic from "@anthropic-ai/sdk";
import { createConversation } from "advisor-machine";
import { CHECKING } from "./harness.ts";

export const USAGE = { input_tokens: 100, output_tokens: 10 };

export function opening(message = {}) {
  return {
    type: "message_start",
    message: { id: "msg_1", model: CHECKING.model, content: [], usage: USAGE, ...message },
  };
}

export function blockEvents(index, content_block, ...deltas) {
  return [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

export function closing(stop_reason = "end_turn", usage = {}) {
  return [{ type: "message_delta", delta: { stop_reason }, usage }, { type: "message_stop" }];
}

export function sse(...events) {
  const body = events.flat().map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  return new Response(body.join(""), { headers: { "content-type": "text/event-stream" } });
}

export function reply(content, stop_reason = "end_turn", message = {}) {
  return sse(
    opening(message),
    ...content.map((block, index) => blockEvents(index, block)),
    closing(stop_reason),
  );
}

export function refusal(message, status = 400, details = undefined) {
  return Response.json(
    { type: "error", error: { type: "invalid_request_error", message, details } },
    { status },
  );
}

/** A conversation whose requests get these responses in order, and then a plain one. */
export function overWire(responses, options = {}) {
  const bodies = [];
  const fetch = async (_, init) => {
    bodies.push(JSON.parse(init.body));
    return responses.shift() ?? reply([{ type: "text", text: "Fine." }]);
  };
  const client = new Anthropic({ apiKey: "test", fetch });
  const conversation = createConversation({
    client,
    model: CHECKING.model,
    retry: { baseDelayMs: 0 },
    ...options,
  });
  const events = [];
  conversation.on("*", (event) => events.push(event));
  return { conversation, bodies, events };
}
