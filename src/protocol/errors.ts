/** Stable across releases. `docs/reference.md` gives the meaning of each and the way out. */
export type ErrorCode =
  | "invalid_option"
  | "invalid_input"
  | "invalid_history"
  | "invalid_advisor_pair"
  | "unknown_price"
  | "nothing_to_resume"
  | "authentication"
  | "permission"
  | "billing"
  | "not_found"
  | "invalid_request"
  | "input_rejected"
  | "context_overflow"
  | "retries_exhausted"
  | "output_interrupted"
  | "client_error"
  | "advisor_failed"
  | "advisor_unsupported"
  | "schema_enforcement_failed"
  | "store_failed"
  | "conflict"
  | "journal_damaged"
  | "journal_too_new"
  | "internal"
  | "missing_peer";

export class ConversationError extends Error {
  override readonly name = "ConversationError";
  readonly code: ErrorCode;
  /** The HTTP status, where the API answered with one. */
  readonly status: number | undefined;

  constructor(code: ErrorCode, message: string, details: { cause?: unknown; status?: number } = {}) {
    super(message, details.cause === undefined ? {} : { cause: details.cause });
    this.code = code;
    this.status = details.status;
  }

  toJSON(): { name: string; code: ErrorCode; message: string; status: number | undefined } {
    return { name: this.name, code: this.code, message: this.message, status: this.status };
  }
}

/** The words of anything that was thrown. */
export function messageOf(thrown: unknown): string {
  if (thrown instanceof Error) return thrown.message;
  try {
    return typeof thrown === "object" ? JSON.stringify(thrown) : String(thrown);
  } catch {
    return "an error that cannot be printed";
  }
}
