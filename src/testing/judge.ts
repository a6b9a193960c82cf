import { ApiFailure, type Violation } from "./api-failure.ts";
import { behaviourOf, type Endpoint, type EndpointOptions } from "./endpoint.ts";
import { Prompt } from "./prompt.ts";
import { checkMessages } from "./rules-messages.ts";
import { checkBody, checkParameters } from "./rules-parameters.ts";
import { checkPrompt } from "./rules-prompt.ts";
import { checkTools } from "./rules-tools.ts";
import { isRecord, type WireRequest } from "./wire.ts";

/**
 * Reads a request, or throws the `ApiFailure` that refuses it.
 * `held` is a thread's prompt, which has read the first `length` messages already and is read on in place.
 */
export function judge(
  request: WireRequest,
  endpoint: Endpoint,
  held?: { prompt: Prompt; length: number },
): Prompt {
  if (endpoint.models?.[request.model] === false)
    throw new ApiFailure(404, { message: `model: ${request.model}` });
  const executor = behaviourOf(request.model, endpoint);
  const unread = request.messages.slice(held?.length);
  checkTools(request, executor, endpoint);
  checkParameters(request, executor, endpoint);
  checkMessages(unread, executor, endpoint);
  const prompt = held?.prompt ?? new Prompt(request, endpoint);
  prompt.read(unread);
  checkPrompt(prompt, request, endpoint);
  return prompt;
}

export interface JudgeOptions extends EndpointOptions {
  /** The betas sent. Default: the body's `betas`, or else whichever the request needs. */
  betas?: readonly string[];
  /** Whether a final assistant message is known to be a paused response. Default false. */
  paused?: boolean;
}

/** The first rule that a request breaks. `model` and `max_tokens` may be left out. */
export function findViolation(body: unknown, options: JudgeOptions = {}): Violation | undefined {
  if (!isRecord(body)) return { rule: "R18", message: "body: Input should be a valid dictionary" };
  const { betas: ownBetas, ...fields } = body;
  const betas = options.betas ?? (Array.isArray(ownBetas) ? ownBetas : undefined);
  const request = { model: "unlisted", max_tokens: 32_000, ...fields };
  try {
    checkBody(request);
    judge(request, {
      ...options,
      betas,
      hasBeta: (beta) => betas?.includes(beta) ?? true,
      paused: () => options.paused === true,
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiFailure)) throw error;
    return { rule: error.rule ?? error.error.type, message: error.message };
  }
}
