/** Derived from the installed provider, so they are those of its specification: v3 for ai 6, v4 for ai 7. */
import type { AnthropicProvider } from "@ai-sdk/anthropic";

export type LanguageModel = ReturnType<AnthropicProvider["languageModel"]>;
export type CallOptions = Parameters<LanguageModel["doGenerate"]>[0];
export type Prompt = CallOptions["prompt"];
export type Generated = Awaited<ReturnType<LanguageModel["doGenerate"]>>;
export type Streamed = Awaited<ReturnType<LanguageModel["doStream"]>>;
export type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;
export type Metadata = NonNullable<Generated["providerMetadata"]>;
