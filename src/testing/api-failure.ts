/** A broken rule: its name, such as `R8`, and the API's wording. */
export interface Violation {
  rule: string;
  message: string;
}

export interface FailureOptions {
  /** `error.type`. Default: the one that goes with the status. */
  type?: string;
  message?: string;
  /** `error.details.error_code`. */
  errorCode?: string;
  /** The `retry-after` header: seconds, or an HTTP date. */
  retryAfter?: number | string;
  headers?: Record<string, string>;
}

const ERRORS: Record<number, [type: string, message: string]> = {
  400: ["invalid_request_error", "Invalid request"],
  401: ["authentication_error", "invalid x-api-key"],
  402: ["billing_error", "Your credit balance is too low"],
  403: ["permission_error", "Permission denied"],
  404: ["not_found_error", "Not found"],
  408: ["timeout_error", "Request timed out"],
  409: ["conflict_error", "Conflict"],
  413: ["request_too_large", "Request exceeds the maximum allowed number of bytes."],
  429: ["rate_limit_error", "Rate limited"],
  504: ["timeout_error", "Request timed out"],
  529: ["overloaded_error", "Overloaded"],
};

/** Thrown anywhere in the simulator to answer with an HTTP error. It has a `rule` if the client is at fault. */
export class ApiFailure extends Error {
  readonly status: number;
  readonly rule: string | undefined;
  readonly headers: Record<string, string>;
  readonly error: { type: string; message: string; details?: { error_code: string } };

  constructor(status: number, options: FailureOptions & { rule?: string } = {}) {
    const [type, message] = ERRORS[status] ?? ["api_error", "Internal server error"];
    super(options.message ?? message);
    this.status = status;
    this.rule = options.rule;
    this.headers = { ...options.headers };
    if (options.retryAfter !== undefined) this.headers["retry-after"] = String(options.retryAfter);
    this.error = { type: options.type ?? type, message: this.message };
    if (options.errorCode) this.error.details = { error_code: options.errorCode };
  }
}

export function refuse(rule: string, message: string, errorCode?: string): never {
  throw new ApiFailure(400, { rule, message, errorCode });
}
