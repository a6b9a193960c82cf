/** Failures in the API's own form, which every host understands. */
import type { TurnResult } from "../../../machines/events.ts";
import type { History } from "../../history/history.ts";
import { slice } from "../../history/log.ts";
import type { ConversationError } from "../../protocol/errors.ts";
import type { FailureKind } from "../../protocol/failures.ts";
import { forNewBody } from "../host/reply-headers.ts";

/** A bound was met with nothing to hand back. An empty pause would be resumed for ever. */
export class LimitError extends Error {
  readonly code = "limit_reached";

  constructor({ limit }: TurnResult) {
    super(`The turn has reached ${limit}. Send a user message to go on, or raise ${limit}.`);
  }
}

type Failed = ConversationError | LimitError;

interface ErrorBody {
  type: "error";
  error: { type: string; message: string; details: { error_code: string } };
}

const API_ERRORS: Partial<Record<FailureKind, [status: number, type: string]>> = {
  overloaded: [529, "overloaded_error"],
  rate_limited: [429, "rate_limit_error"],
  timeout: [504, "timeout_error"],
  server_error: [500, "api_error"],
  connection: [502, "api_error"],
  broken_stream: [502, "api_error"],
  authentication: [401, "authentication_error"],
  billing: [402, "billing_error"],
  permission: [403, "permission_error"],
  not_found: [404, "not_found_error"],
};

/** The API's last refusal as it came, or else ours. Either way the retries have been made, and it says so. */
export function errorResponse(error: Failed, history: History | undefined): Response {
  const refusal = error.cause instanceof Response ? error.cause : undefined;
  const headers = forNewBody(refusal?.headers);
  headers.set("x-should-retry", "false");
  if (refusal) return new Response(refusal.body, { status: refusal.status, headers });
  return Response.json(errorEvent(error, history), { status: apiErrorOf(error, history)[0], headers });
}

export function errorEvent(error: Failed, history: History | undefined): ErrorBody {
  return errorBody(apiErrorOf(error, history)[1], error.code, error.message);
}

/** The SDK's tool runner answers this by sending the whole history, without a thread. */
export function threadRefusal(): Response {
  const message = "Message threads cannot be used here, since each request must hold the whole history.";
  return Response.json(errorBody("invalid_request_error", "thread_unsupported_request", message), {
    status: 400,
  });
}

function apiErrorOf(error: Failed, history: History | undefined): [status: number, type: string] {
  const last = slice(history?.transcript ?? []).findLast((entry) => entry.type === "response");
  const kind = error instanceof LimitError ? undefined : last?.failure?.kind;
  return (kind && API_ERRORS[kind]) ?? [400, "invalid_request_error"];
}

function errorBody(type: string, code: string, message: string): ErrorBody {
  return {
    type: "error",
    error: { type, message: `advisor-machine: ${message}`, details: { error_code: code } },
  };
}
