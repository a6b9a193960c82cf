/**
 * `ChatAnthropic` converts the messages and reads the response, so all that it supports keeps working.
 * We stand on both sides of it: before it, to send recorded blocks back as they came, and behind it, in
 * place of its two calls of the SDK.
 */
import { ChatAnthropic, type ChatAnthropicInput } from "@langchain/anthropic";
import { AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import { ADVISOR_TYPE } from "../../protocol/blocks.ts";
import { type Client, clientTransport } from "../../runtime/transport.ts";
import { checkHostOptions, HOST_KEYS, type HostOptions } from "../host/options.ts";
import type { HostRequest } from "../host/request.ts";
import { Call } from "./call.ts";

export type ChatAdvisorInput = ChatAnthropicInput & HostOptions;

type Base = ChatAnthropic;
type RequestOptions = { headers?: unknown; signal?: AbortSignal | null };

/** Of a call's options, `ChatAnthropic` hands only a few on to the SDK. The headers lead back to the call. */
const calls = new WeakMap<object, Call>();

export class ChatAdvisor extends ChatAnthropic {
  protected readonly hostOptions: HostOptions;

  /** Throws a `ConversationError` if an option is unusable. */
  constructor(fields: ChatAdvisorInput) {
    super(fields);
    this.hostOptions = Object.fromEntries(HOST_KEYS.map((key) => [key, fields[key]]));
    checkHostOptions(this.hostOptions, this.model);
  }

  /** The advisor's tool, which `ChatAnthropic` refuses as unknown, passes. */
  override formatStructuredToolToAnthropic(
    ...[tools, fields]: Parameters<Base["formatStructuredToolToAnthropic"]>
  ): ReturnType<Base["formatStructuredToolToAnthropic"]> {
    return tools?.flatMap((tool) =>
      "type" in tool && tool.type === ADVISOR_TYPE
        ? (tool as never)
        : (super.formatStructuredToolToAnthropic([tool], fields) ?? []),
    );
  }

  override async _generateNonStreaming(
    ...[messages, params, given]: Parameters<Base["_generateNonStreaming"]>
  ): ReturnType<Base["_generateNonStreaming"]> {
    const [call, options] = this.begin(messages, given);
    const result = await super._generateNonStreaming(call.messages, params, options);
    for (const { message } of result.generations) Object.assign(message.response_metadata, call.metadata);
    return result;
  }

  override async *_streamResponseChunks(
    ...[messages, given, runManager]: Parameters<Base["_streamResponseChunks"]>
  ): AsyncGenerator<ChatGenerationChunk> {
    const [call, options] = this.begin(messages, given);
    yield* super._streamResponseChunks(call.messages, options, runManager);
    options.signal?.throwIfAborted();
    const message = new AIMessageChunk({ content: "", response_metadata: call.metadata });
    const chunk = new ChatGenerationChunk({ message, text: "" });
    yield chunk;
    await runManager?.handleLLMNewToken("", undefined, undefined, undefined, undefined, { chunk });
  }

  override async *_streamChatModelEvents(
    ...[messages, given, runManager]: Parameters<Base["_streamChatModelEvents"]>
  ): ReturnType<Base["_streamChatModelEvents"]> {
    const [call, options] = this.begin(messages, given);
    for await (const event of super._streamChatModelEvents(call.messages, options, runManager)) {
      if (event.event !== "message-finish") yield event;
      else yield { ...event, responseMetadata: { ...event.responseMetadata, ...call.metadata } };
    }
  }

  protected override async completionWithRetry(
    request: object,
    options: RequestOptions,
  ): ReturnType<Base["completionWithRetry"]> {
    return callOf(options).complete(request as HostRequest, options.signal) as never;
  }

  protected override async createStreamWithRetry(
    request: object,
    options: RequestOptions = {},
  ): ReturnType<Base["createStreamWithRetry"]> {
    const events = callOf(options).stream(request as HostRequest, options.signal);
    // `ChatAnthropic` aborts this only once the signal has, which the call has heard by then.
    return Object.assign(events, { controller: new AbortController() }) as never;
  }

  protected begin<Options extends RequestOptions>(
    messages: BaseMessage[],
    options: Options,
  ): [Call, Options] {
    this.streamingClient ??= this.createClient({
      dangerouslyAllowBrowser: true,
      ...this.clientOptions,
      ...(this.apiUrl && { baseURL: this.apiUrl }),
      apiKey: this.apiKey,
    });
    const headers = { ...(options.headers as Record<string, string> | undefined) };
    const call = new Call(
      messages,
      this.hostOptions,
      clientTransport(this.streamingClient as Client, headers),
    );
    calls.set(headers, call);
    return [call, { ...options, headers }];
  }
}

function callOf({ headers }: RequestOptions): Call {
  return calls.get(headers as object) as Call;
}
