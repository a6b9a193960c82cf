/** Sends a planned request through the caller's own SDK client, and hands back the raw response. */
import type { APIError } from "@anthropic-ai/sdk/error";
import type { MessageCreateParamsStreaming } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { PlannedRequest } from "../../machines/context.ts";
import type { Message } from "../protocol/blocks.ts";
import { messageOf } from "../protocol/errors.ts";
import { classify, type Failure, failure } from "../protocol/failures.ts";
import { remembering } from "../protocol/json.ts";
import { isTraced, sendTraced, type Traceable, type TracedCall } from "./tracing.ts";

type HeaderValues = Record<string, string | undefined>;

type Call = TracedCall & { asResponse(): Promise<Response> };

/** What we need of a client. `Anthropic`, `AnthropicBedrock`, `AnthropicVertex` and the others all fit. */
export interface Client extends Traceable {
  middleware?: readonly unknown[];
  beta: {
    messages: {
      create(
        params: MessageCreateParamsStreaming,
        options: {
          body?: string;
          headers: HeaderValues;
          maxRetries: number;
          streamIdleTimeout: null;
          signal: AbortSignal;
        },
      ): Call;
    };
  };
}

export function isClient(value: Client | undefined): boolean {
  return typeof value?.beta?.messages?.create === "function";
}

/** Resolves with a successful response, or with why there is none. It makes one attempt. */
export type Transport = (request: PlannedRequest, signal: AbortSignal) => Promise<Response | Failure>;

/** What was thrown behind a failure. The chart holds plain data only, so it is kept here. */
export const causes = new WeakMap<object, unknown>();

export function causedBy<Result extends object>(cause: unknown, result: Result): Result {
  causes.set(result, cause);
  return result;
}

/** Messages are frozen, so each is serialized once however many requests carry it. */
const serialized = new WeakMap<Message, string>();

function serialize(message: Message): string {
  let text = serialized.get(message);
  if (text === undefined) {
    text = JSON.stringify(message);
    serialized.set(message, text);
  }
  return text;
}

/** The system prompt is most of a short request, and is seldom another from one request to the next. */
const fieldOf = (system: unknown): string => (system ? `,"system":${JSON.stringify(system)}` : "");
const lastFieldOf = remembering(fieldOf);

/** The JSON body of a request. Betas and two ids travel as headers. */
export function bodyOf({ params, messages }: PlannedRequest): string {
  const { betas: _, user_profile_id: __, workspace_id: ___, system, ...fields } = params;
  const systemField = Object.isFrozen(system) ? lastFieldOf(system) : fieldOf(system);
  const head = `${JSON.stringify(fields).slice(0, -1)}${systemField},"stream":true,"messages":`;
  // A thread sends each message once, so keeping its text would only cost memory.
  if (params.thread || messages.length === 0) return `${head}${JSON.stringify(messages)}}`;
  const parts = messages.map(serialize);
  parts[0] = `${head}[${parts[0]}`;
  parts[parts.length - 1] += "]}";
  return parts.join(",");
}

/** `headers` are those that a host gave for this one call. */
export function clientTransport(client: Client, headers: HeaderValues = {}): Transport {
  const jsonHeaders = { ...headers, "content-type": "application/json" };
  return async (request, signal) => {
    const send = (signal: AbortSignal, body?: string): Call =>
      client.beta.messages.create(
        { messages: request.messages, stream: true, ...request.params },
        {
          maxRetries: 0,
          streamIdleTimeout: null,
          signal,
          headers,
          ...(body && { body, headers: jsonHeaders }),
        },
      );
    try {
      // Spans and middleware read the request's fields, which a finished body would hide from them.
      if (isTraced(client)) return await sendTraced(send, signal);
      return await send(signal, client.middleware?.length ? undefined : bodyOf(request)).asResponse();
    } catch (error) {
      return causedBy(error, httpFailure(error) ?? clientFailure(error));
    }
  };
}

/** Errors are told by shape or name, not by class, since a cloud client may bring its own copy of the SDK. */
export function httpFailure(error: unknown): Failure | undefined {
  const { status, headers, error: body } = Object(error) as APIError;
  return status && headers
    ? classify(body ?? messageOf(error), { status, headers, now: Date.now() })
    : undefined;
}

function clientFailure(error: unknown): Failure {
  const { name } = Object(error) as Error;
  if (name === "APIConnectionTimeoutError") return failure("timeout", messageOf(error));
  const isConnection = name === "APIConnectionError" || name === "RetryableError";
  return failure(isConnection ? "connection" : "client_error", messageOf(error));
}
