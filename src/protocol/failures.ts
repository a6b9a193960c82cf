/** Turns whatever went wrong with a request into plain data that the chart can decide on. */
import { isRecord } from "./json.ts";

export type FailureKind =
  | "overloaded"
  | "rate_limited"
  | "server_error"
  | "connection"
  | "timeout"
  | "broken_stream"
  | "advisor_failed"
  | "aborted"
  | "authentication"
  | "permission"
  | "billing"
  | "not_found"
  | "invalid_request"
  | "client_error";

/** What a refusal is about. Few have an error code, so most are told by wording; the first match wins. */
const COMPLAINTS = [
  ["thread_lost", /^thread_(not_found|already_continued|continue_in_flight|fingerprint_mismatch) /],
  ["thread_unsupported", /^thread_unsupported_request |message-threads-|\bthread: Extra inputs/],
  ["too_large", /^request_(too_large|json_values_limit_exceeded) |(prompt|input) is too long/i], // R22, R37
  ["invalid_pair", /cannot be used as an advisor/], // R5
  ["thinking_unbound", /The block is bound to a different conversation/], // R24
  ["binding_refused", /block_binding|thinking-binding-controls/], // R26
  [
    "thinking_invalid",
    /Invalid `(signature|data)` in `\w*thinking`|latest assistant message cannot be modified/,
  ], // R34, R23
  ["advice_invalid", /Advisor tool result content could not be processed/], // R34
  ["unpaired", /must have a corresponding `\w+_tool_use`|without a corresponding `\w+_tool_result`/], // R9, R8
  ["duplicate_id", /ids must be unique/], // R14
  ["tool_missing", /but no `\w+` tool was provided/], // R7
  ["blank_text", /text content blocks must contain non-whitespace text/], // R13
  ["prefill", /assistant message prefill|cannot end with trailing whitespace/], // R19, R21
  ["fallback_marker", /Input tag 'fallback'/], // R18
  ["surrogate", /surrogate in string/], // R17
  ["cache_refused", /(^|\s)cache_control: Extra inputs/],
  ["container_gone", /container.*(expired|not found)/i],
  [
    "media",
    /^(image_dimensions|media|document_text)_\w+ |could not process (image|pdf)|unable to download|\bfile\b.*not found/i,
  ],
  ["advisor", /advisor/i],
] as const;

export type Complaint = (typeof COMPLAINTS)[number][0];

export interface Failure {
  kind: FailureKind;
  message: string;
  /** Whether the same request may succeed later. */
  retryable: boolean;
  status?: number;
  retryAfterMs?: number;
  complaint?: Complaint;
}

const RETRYABLE: readonly FailureKind[] = [
  "overloaded",
  "rate_limited",
  "server_error",
  "connection",
  "timeout",
  "broken_stream",
];

export function failure(kind: FailureKind, message: string): Failure {
  return { kind, message, retryable: RETRYABLE.includes(kind) };
}

const KINDS = new Map<number, FailureKind>([
  [401, "authentication"],
  [402, "billing"],
  [403, "permission"],
  [404, "not_found"],
  [408, "timeout"],
  [409, "server_error"],
  [429, "rate_limited"],
  [504, "timeout"],
  [529, "overloaded"],
]);

/** An error event arrives inside HTTP 200, so its type stands in for the status. */
const STATUSES = new Map<unknown, number>([
  ["invalid_request_error", 400],
  ["authentication_error", 401],
  ["billing_error", 402],
  ["permission_error", 403],
  ["not_found_error", 404],
  ["request_too_large", 413],
  ["rate_limit_error", 429],
  ["timeout_error", 504],
  ["overloaded_error", 529],
]);

const SPEND_CAP = /spend(ing)?[ _](limit|cap)|usage (limit|threshold)|credit balance/i;

/** Classifies an error body, parsed or not. Without `http` it is an error event in a stream. */
export function classify(body: unknown, http?: { status: number; headers: Headers; now: number }): Failure {
  const outer = isRecord(body) ? body : { message: body };
  const error = isRecord(outer.error) ? outer.error : outer;
  const status = http?.status ?? STATUSES.get(error.type) ?? 500;
  const message = typeof error.message === "string" ? error.message : JSON.stringify(body ?? "no details");
  const code = status === 413 ? "request_too_large" : isRecord(error.details) && error.details.error_code;
  const evidence = `${code || ""} ${message}`;
  const retryAfterMs = http && readRetryAfter(http.headers, http.now);

  let kind = KINDS.get(status) ?? (status >= 500 ? "server_error" : "invalid_request");
  if (status < 500 && retryAfterMs === undefined && SPEND_CAP.test(evidence)) kind = "billing";
  const result = failure(kind, message);
  if (http) result.status = status;
  if (retryAfterMs !== undefined) result.retryAfterMs = retryAfterMs;

  const verdict = http?.headers.get("x-should-retry");
  if (verdict === "true" || verdict === "false") result.retryable = verdict === "true";

  const refused = kind === "invalid_request" || kind === "not_found";
  const complaint = refused && COMPLAINTS.find(([, pattern]) => pattern.test(evidence))?.[0];
  return complaint ? { ...result, complaint } : result;
}

function readRetryAfter(headers: Headers, now: number): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const readings = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - now,
  ];
  const wait = readings.find((reading) => !Number.isNaN(reading));
  return wait === undefined ? undefined : Math.min(Math.max(0, wait), Number.MAX_SAFE_INTEGER);
}
