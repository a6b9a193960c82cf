import { fractionOf } from "./digest.ts";
import type { Behaviour } from "./endpoint.ts";
import { redactAdvice } from "./seals.ts";
import type { ConsultStep } from "./steps.ts";
import type { Block, WireTool } from "./wire.ts";

/**
 * The advisor's output, thinking included. The ranges are the published means for a `max_tokens` of 1024,
 * of 2048 and of none; other limits are scaled from the nearest. The same advice always costs the same.
 */
export function adviceTokens({ text, truncated, outputTokens }: ConsultStep, limit: number): number {
  if (outputTokens !== undefined) return outputTokens;
  if (truncated) return limit;
  const within = (low: number, high: number) => low + (high - low) * fractionOf(text);
  const capped = limit < 1536 ? (within(370, 480) * limit) / 1024 : (within(630, 840) * limit) / 2048;
  return Math.round(Math.min(capped, within(4200, 5900)));
}

/** The `content` of the result of a consult that succeeded. */
export function adviceContent(step: ConsultStep, callId: string, tool: WireTool, advisor: Behaviour): Block {
  const limit = tool.max_tokens ?? advisor.maxOutputTokens;
  const text = step.truncated
    ? `${step.text}\n\n[Advisor output truncated at max_tokens=${limit}.]`
    : step.text;
  const content =
    advisor.advice === "plain"
      ? { type: "advisor_result", text }
      : { type: "advisor_redacted_result", encrypted_content: redactAdvice(text, callId) };
  return tool.max_tokens ? { ...content, stop_reason: step.truncated ? "max_tokens" : "end_turn" } : content;
}
