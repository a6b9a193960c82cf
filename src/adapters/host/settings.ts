/** The chart's settings for one request of a host. What the host wrote is the API's to judge, not ours. */
import type { BetaToolUnion } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Settings } from "../../../machines/settings.ts";
import { ADVISOR_NAME, ADVISOR_TYPE } from "../../protocol/blocks.ts";
import { ConversationError } from "../../protocol/errors.ts";
import type { AdvisorOptions } from "../../runtime/options.ts";
import { resolveSettings } from "../../runtime/settings.ts";
import type { HostOptions } from "./options.ts";
import type { HostRequest } from "./request.ts";

type AdvisorTool = Extract<BetaToolUnion, { type: typeof ADVISOR_TYPE }>;

/** Request fields whose responses cannot be spliced. */
const UNSUPPORTED = ["thread", "resumption"] as const;

export function settingsFor(request: HostRequest, options: HostOptions, isStreamed: boolean): Settings {
  const field = UNSUPPORTED.find((name) => request[name]);
  if (field)
    throw new ConversationError("invalid_request", `advisor-machine does not support ${field} here.`);

  const { model, max_tokens, system, tools, cache_control, messages: _, stream: __, ...params } = request;
  const { advisor: given, onEvent: ___, ...bounds } = options;
  const declared = tools?.find((tool) => tool.type === ADVISOR_TYPE);
  const advisor = given !== false && (given || declared) ? mergeAdvisor(declared, given) : false;
  const others = withoutAdvisor(tools ?? [], declared);
  if (others.some((tool) => "name" in tool && tool.name === ADVISOR_NAME)) {
    throw new ConversationError(
      "invalid_request",
      "A tool is named advisor, like the advisor's own. Rename it.",
    );
  }
  return {
    ...resolveSettings({ ...bounds, model, advisor }),
    maxTokens: max_tokens,
    system,
    tools: others,
    params,
    cache: cache_control ? (cache_control.ttl ?? "5m") : null,
    addsMessages: false,
    outputIsFinal: isStreamed,
  };
}

function mergeAdvisor(tool: AdvisorTool | undefined, given: Partial<AdvisorOptions> = {}): AdvisorOptions {
  return {
    ...given,
    model: (given.model ?? tool?.model) as string,
    maxCallsPerTurn: given.maxCallsPerTurn ?? tool?.max_uses ?? undefined,
    maxTokens: given.maxTokens ?? tool?.max_tokens ?? undefined,
    caching: given.caching ?? tool?.caching ?? undefined,
  };
}

/** The chart adds the advisor last, so a cache breakpoint on it moves to the tool before. */
function withoutAdvisor(tools: readonly BetaToolUnion[], advisor: AdvisorTool | undefined): BetaToolUnion[] {
  const others = tools.filter((tool) => tool !== advisor);
  const last = others.at(-1);
  const marker = advisor?.cache_control;
  return marker && last ? others.with(-1, { cache_control: marker, ...last }) : others;
}
