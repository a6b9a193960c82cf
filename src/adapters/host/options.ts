import { isRecord } from "../../protocol/json.ts";
import { checkKeys, demand, invalidOption } from "../../runtime/checks.ts";
import type { ConversationEvent } from "../../runtime/listeners.ts";
import type { AdvisorOptions, TurnOptions } from "../../runtime/options.ts";
import { resolveSettings } from "../../runtime/settings.ts";
import type { HostRequest } from "./request.ts";

export interface HostAdvisorOptions extends Omit<AdvisorOptions, "guidance"> {
  /** The other kinds of guidance are messages, which an adapter cannot add to its host's history. */
  guidance?: false | { timing?: boolean };
}

/** What every adapter takes. The model, prompt, tools and caching are the host's own. */
export interface HostOptions
  extends Pick<TurnOptions, "maxSteps" | "maxResumes" | "budgetUsd" | "retry" | "idleTimeoutMs" | "prices"> {
  /** Laid over the advisor tool that the host declares, if it declares one. `false` withdraws that tool. */
  advisor?: Partial<HostAdvisorOptions> | false;
  /** Hears the library's events. `request` tells one conversation from another. */
  onEvent?(event: ConversationEvent, request: HostRequest): unknown;
}

export const HOST_KEYS: readonly (keyof HostOptions)[] = [
  "advisor",
  "maxSteps",
  "maxResumes",
  "budgetUsd",
  "retry",
  "idleTimeoutMs",
  "prices",
  "onEvent",
];

/** Stands in for a model that only a request can name. It pairs with any other. */
const UNNAMED = "unnamed";

/** Finds all that can be known to be wrong before a request arrives. */
export function checkHostOptions(options: HostOptions, model = UNNAMED): void {
  checkKeys("", options, HOST_KEYS);
  const { advisor, onEvent, ...bounds } = options;
  demand(onEvent === undefined || typeof onEvent === "function", "onEvent", "a function", onEvent);
  if (!isRecord(advisor)) {
    resolveSettings({ ...bounds, model, advisor: advisor as false | undefined });
    return;
  }
  const { guidance } = advisor as AdvisorOptions;
  if (guidance === true || (guidance && (guidance.nudge || guidance.maxWords))) {
    throw invalidOption(
      "advisor.guidance can only be { timing: true } here: nudge and maxWords add messages, and the host owns the history.",
    );
  }
  const budgetUsd = advisor.model === undefined ? undefined : bounds.budgetUsd;
  resolveSettings({ ...bounds, budgetUsd, model, advisor: { model: UNNAMED, ...advisor } });
}
