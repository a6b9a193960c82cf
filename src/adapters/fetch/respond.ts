/** One well-formed response for a request, however many it took. */
import { ConversationError } from "../../protocol/errors.ts";
import { EventBody } from "../host/event-body.ts";
import { Relay, type RelayInput } from "../host/relay.ts";
import { ReplyHeaders } from "../host/reply-headers.ts";
import { errorEvent, errorResponse, LimitError } from "./errors.ts";

export async function respond(input: RelayInput, signal: AbortSignal | null | undefined): Promise<Response> {
  const headers = new ReplyHeaders();
  let relay: Relay | undefined;
  const body = input.request.stream ? new EventBody(() => relay?.abort()) : undefined;
  try {
    relay = new Relay({ ...input, transport: headers.watch(input.transport), sink: body });
    if (!body) {
      await run(relay, signal);
      return headers.respond(JSON.stringify(relay.reply));
    }
    // The status line waits for the first output, so that a failure before it is an HTTP error.
    await Promise.race([body.opened, stream(relay, body, signal)]);
    return headers.respond(body.stream);
  } catch (error) {
    if (!isOurs(error)) throw error;
    return errorResponse(error, relay?.history);
  }
}

async function run(relay: Relay, signal: AbortSignal | null | undefined): Promise<void> {
  const result = await relay.run(signal);
  if (result.status === "limit_reached" && relay.reply.content.length === 0) throw new LimitError(result);
}

async function stream(relay: Relay, body: EventBody, signal: AbortSignal | null | undefined): Promise<void> {
  try {
    await run(relay, signal);
    relay.finish();
  } catch (error) {
    if (!body.isOpen) throw error;
    if (isOurs(error)) body.write(errorEvent(error, relay.history));
    else body.abort(error);
  }
  body.close();
}

function isOurs(error: unknown): error is ConversationError | LimitError {
  return error instanceof ConversationError || error instanceof LimitError;
}
