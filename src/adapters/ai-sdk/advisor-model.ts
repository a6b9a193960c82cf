/**
 * The provider's own model converts the prompt and reads the response, so all that it supports keeps
 * working. We stand on both sides of it: before it, to send recorded blocks back as they came, and
 * behind it, in place of its `fetch`.
 */
import { type AnthropicProviderSettings, createAnthropic } from "@ai-sdk/anthropic";
import { checkKeys, demand } from "../../runtime/checks.ts";
import { type Client, isClient } from "../../runtime/transport.ts";
import { checkHostOptions, HOST_KEYS, type HostOptions } from "../host/options.ts";
import { type AdvisorReport, METADATA_KEY } from "../host/record.ts";
import { Call } from "./call.ts";
import type { CallOptions, Generated, LanguageModel } from "./model-types.ts";
import { annotateContent, annotateStream } from "./output.ts";

export interface AdvisorModelOptions extends HostOptions {
  /** What `createAnthropic` takes: `apiKey`, `baseURL`, `headers`, `fetch` and so on. */
  provider?: AnthropicProviderSettings;
  /** An SDK client that sends the requests instead, such as `AnthropicBedrock` or `AnthropicVertex`. */
  client?: Client;
}

/** A model for ai 6 or 7, with `modelId` as the executor. Throws a `ConversationError` if an option is unusable. */
export function advisorModel(modelId: string, options: AdvisorModelOptions = {}): LanguageModel {
  checkKeys("", options, [...HOST_KEYS, "provider", "client"]);
  const { provider, client, ...hostOptions } = options;
  demand(
    client === undefined || isClient(client),
    "client",
    "an SDK client, such as new AnthropicBedrock()",
    client,
  );
  checkHostOptions(hostOptions, modelId);
  // A client brings its own credentials, and the provider must not look for any.
  const settings = client ? { ...provider, apiKey: "unused", authToken: undefined } : provider;

  function begin(given: CallOptions): [Call, LanguageModel, CallOptions] {
    const call = new Call(given, hostOptions, client ?? provider?.fetch ?? fetch);
    return [
      call,
      createAnthropic({ ...settings, fetch: call.fetch })(modelId),
      { ...given, prompt: call.prompt },
    ];
  }

  const { specificationVersion, provider: name, supportedUrls } = createAnthropic(settings)(modelId);
  return {
    specificationVersion,
    provider: name,
    modelId,
    supportedUrls,
    async doGenerate(given) {
      const [call, model, callOptions] = begin(given);
      const result = await model.doGenerate(callOptions);
      return { ...annotateContent(result, call), request: withMessages(result, call) };
    },
    async doStream(given) {
      const [call, model, callOptions] = begin(given);
      const result = await model.doStream(callOptions);
      return { ...result, stream: annotateStream(result.stream, call), request: withMessages(result, call) };
    },
  };
}

/** The request as the provider reports it, which may leave out credentials, but without our placeholders. */
function withMessages({ request }: Pick<Generated, "request">, { messages }: Call): Generated["request"] {
  return { body: { ...(request?.body as object), messages } };
}

/** The report in a step, a result of `generateText`, or a `finish-step` part. */
export function advisorReport(source: {
  providerMetadata?: Record<string, unknown>;
}): AdvisorReport | undefined {
  return source.providerMetadata?.[METADATA_KEY] as AdvisorReport | undefined;
}
