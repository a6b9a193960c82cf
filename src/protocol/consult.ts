import type { AdvisorResult } from "./blocks.ts";

/** What came of one call of the advisor. */
export interface Advice {
  /** `unknown` is a kind of result newer than this library. It counts as advice. */
  variant: "plain" | "redacted" | "unknown" | "error";
  /** The advice, where it is readable. */
  text?: string;
  /** Whether the advisor ran into its `maxTokens`. */
  truncated: boolean;
  /** The advisor's own stop reason, where the API gave one. `refusal` means that it declined. */
  stopReason?: string;
  /**
   * The API's code, unchanged; or `unanswered` if the response ended with no result, or `interrupted`
   * if the stream broke or the turn was stopped first.
   */
  errorCode?: string;
}

export interface Consult extends Advice {
  /** The id of the call block. */
  id: string;
  model: string;
  durationMs: number;
}

export function failedAdvice(errorCode: string): Advice {
  return { variant: "error", truncated: false, errorCode };
}

export function readAdvice({ content }: Pick<AdvisorResult, "content">): Advice {
  if (content.type === "advisor_tool_result_error") return failedAdvice(content.error_code);
  const stop = {
    truncated: content.stop_reason === "max_tokens",
    ...(content.stop_reason && { stopReason: content.stop_reason }),
  };
  if (content.type === "advisor_result") return { variant: "plain", text: content.text, ...stop };
  return { variant: content.type === "advisor_redacted_result" ? "redacted" : "unknown", ...stop };
}

/** `expected` is nobody's fault, `transient` may clear by itself, and `lasting` will not. */
export function severityOf(errorCode: string | undefined): "expected" | "transient" | "lasting" {
  switch (errorCode) {
    case undefined:
    case "max_uses_exceeded":
    case "interrupted":
      return "expected";
    case "model_not_found":
    case "prompt_too_long":
      return "lasting";
    default:
      return "transient";
  }
}
