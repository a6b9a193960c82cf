import { ADVISOR_BETA } from "../../protocol/blocks.ts";
import { checkKeys, demand, invalidOption } from "../../runtime/checks.ts";
import { fetchTransport } from "../host/fetch-transport.ts";
import { checkHostOptions, HOST_KEYS, type HostAdvisorOptions, type HostOptions } from "../host/options.ts";
import { type HostRequest, parseRequest } from "../host/request.ts";
import { threadRefusal } from "./errors.ts";
import { respond } from "./respond.ts";

export interface AdvisorFetchOptions extends Omit<HostOptions, "advisor" | "budgetUsd"> {
  /** Laid over the advisor tool that the host declares, if it declares one. `false` withdraws that tool. */
  advisor?: Partial<Omit<HostAdvisorOptions, "fallbacks">> | false;
  /** What sends the requests. Default: the global `fetch`. */
  fetch?: typeof fetch;
}

/** Not `/messages/batches` or `/messages/count_tokens`. A gateway may put anything before it. */
const MESSAGES_URL = /^[^?#]*\/messages\/?(?:[?#]|$)/;

/**
 * A `fetch` for any client of the Messages API. It keeps nothing between requests, so one instance
 * serves any number of conversations. Throws a `ConversationError` if an option is unusable.
 */
export function createAdvisorFetch(options: AdvisorFetchOptions = {}): typeof fetch {
  checkKeys("", options, [...HOST_KEYS, "fetch"]);
  const { fetch: send = (input, init) => fetch(input, init), ...hostOptions } = options;
  demand(typeof send === "function", "fetch", "a function", send);
  refuseMemory(hostOptions);
  checkHostOptions(hostOptions);

  return async (input, given) => {
    const original = typeof input === "object" && "url" in input ? input : undefined;
    const url = original?.url ?? String(input);
    const method = given?.method ?? original?.method;
    if (method?.toUpperCase() !== "POST" || !MESSAGES_URL.test(url)) return send(input, given);

    const [text, init] = await readBody(original, given);
    const headers = new Headers(init?.headers ?? original?.headers);
    const request = parseRequest(text, headers);
    if (!request) return send(input, init);
    if (request.thread) return threadRefusal();
    if (request.compaction) return send(input, { ...init, headers: withAdvisorBeta(headers, request) });
    const transport = fetchTransport(send, url, { ...init, headers });
    return respond({ request, options: hostOptions, transport }, init?.signal ?? original?.signal);
  };
}

function refuseMemory({ budgetUsd, advisor }: HostOptions): void {
  const hasFallbacks = advisor && advisor.fallbacks !== undefined;
  const name = budgetUsd !== undefined ? "budgetUsd" : hasFallbacks && "advisor.fallbacks";
  if (!name) return;
  throw invalidOption(
    `${name} needs memory between requests, and a fetch has none. Use createConversation, advisor-machine/ai-sdk or advisor-machine/langchain.`,
  );
}

/** The body's text, and an `init` with which the request can still be sent as it was. */
async function readBody(
  original: Request | undefined,
  init: RequestInit | undefined,
): Promise<[string, RequestInit | undefined]> {
  const body = init?.body;
  if (typeof body === "string") return [body, init];
  if (body == null) return [(await original?.clone().text()) ?? "", init];
  const isReadOnce = Symbol.asyncIterator in body || body instanceof ReadableStream;
  const bytes = await new Response(body).arrayBuffer();
  return [new TextDecoder().decode(bytes), isReadOnce ? { ...init, body: bytes } : init];
}

/** On-demand compaction is no turn, but its history may hold advice, which needs the header (R1). */
function withAdvisorBeta(headers: Headers, { betas, messages }: HostRequest): Headers {
  const needsBeta =
    !betas?.includes(ADVISOR_BETA) && JSON.stringify(messages).includes('"advisor_tool_result"');
  if (needsBeta) headers.set("anthropic-beta", [...(betas ?? []), ADVISOR_BETA].join(","));
  return headers;
}
