/** Plays steps as the executor and the server's tools would. */

import { adviceContent, adviceTokens } from "./advice.ts";
import type { Chance } from "./chance.ts";
import type { Draft } from "./draft.ts";
import { behaviourOf, type Endpoint } from "./endpoint.ts";
import type { Memory } from "./memory.ts";
import type { Meter } from "./meter.ts";
import type { Prompt } from "./prompt.ts";
import { type ConsultStep, type ContentStep, consult } from "./steps.ts";
import { ADVISOR_TOOL, type Block, isAdvisorCall } from "./wire.ts";

export interface Stage {
  prompt: Prompt;
  draft: Draft;
  meter: Meter;
  memory: Memory;
  chance: Chance;
  endpoint: Endpoint;
  /** The chance that a consult fails although the script does not say so. */
  advisorErrors?: number;
}

const TRANSIENT_ERRORS = [
  "overloaded",
  "too_many_requests",
  "unavailable",
  "execution_time_exceeded",
] as const;

/** Runs the calls that the history leaves pending, unless one of `steps` is their result. */
export function answerPending(stage: Stage, steps: readonly ContentStep[]): void {
  for (const [id, call] of [...stage.prompt.sequence.pending]) {
    if (steps.some((step) => step.kind === "block" && step.block.tool_use_id === id)) continue;
    if (isAdvisorCall(call)) advise(stage, id, stage.memory.consults.get(id) ?? consult());
    else if (call.name === "web_search") stage.draft.write(searchResult(id));
  }
}

export function perform(stage: Stage, step: ContentStep): void {
  const { draft, prompt } = stage;
  draft.steps++;
  switch (step.kind) {
    case "say":
      draft.write({ type: "text", text: step.text });
      break;
    case "think":
      if (step.redacted) draft.write({ type: "redacted_thinking", data: prompt.sign("") });
      else draft.write({ type: "thinking", thinking: step.text, signature: prompt.sign(step.text) });
      break;
    case "callTool": {
      const json = JSON.stringify(step.input);
      const call = newCall(stage, "tool_use", step.name, step.cut ? {} : JSON.parse(json));
      draft.write(
        call,
        step.cut ? { cutJson: json.slice(0, Math.ceil(json.length / 2)).toWellFormed() } : {},
      );
      break;
    }
    case "block":
      stage.memory.learn(step.block);
      draft.write(step.block);
      break;
    case "search": {
      const call = newCall(stage, "server_tool_use", "web_search", { query: step.query });
      draft.write(call);
      if (!step.pending) draft.write(searchResult(call.id));
      break;
    }
    case "consult":
      callAdvisor(stage, step);
      break;
    default:
      throw new TypeError(
        `${JSON.stringify(step satisfies never)} is not a step. Make one with say() and its kin.`,
      );
  }
}

function callAdvisor(stage: Stage, planned: ConsultStep): void {
  const { chance, prompt, draft, memory } = stage;
  const fails = !planned.error && chance.happens(stage.advisorErrors);
  const step = fails ? { ...planned, error: chance.pick(TRANSIENT_ERRORS) } : planned;
  const onServer = prompt.offered("advisor")?.type === ADVISOR_TOOL;
  const call = newCall(stage, onServer ? "server_tool_use" : "tool_use", "advisor", {});
  draft.write(call);
  if (onServer && !step.pending && !step.unanswered) advise(stage, call.id, step);
  else memory.consults.set(call.id, step);
}

function advise({ prompt, draft, meter, endpoint }: Stage, id: string, step: ConsultStep): void {
  const tool = prompt.tools.get("advisor");
  if (!tool?.model || endpoint.knowsAdvisor === "ignores") return;
  const answer = (content: Block, delayMs?: number) =>
    draft.write({ type: "advisor_tool_result", tool_use_id: id, content }, { delayMs });
  const failure = (code: string) => ({ type: "advisor_tool_result_error", error_code: code });

  if (prompt.turn.consults >= (tool.max_uses ?? Number.POSITIVE_INFINITY))
    answer(failure("max_uses_exceeded"));
  else if (endpoint.models?.[tool.model] === false) answer(failure("model_not_found"));
  else if (step.error) answer(failure(step.error), step.delayMs);
  else {
    const advisor = behaviourOf(tool.model, endpoint);
    const output = adviceTokens(step, tool.max_tokens ?? advisor.maxOutputTokens);
    draft.bill("advisor_message", meter.advisorInput(tool, advisor), output, tool.model);
    answer(adviceContent(step, id, tool, advisor), step.delayMs);
  }
}

function newCall(
  { chance, prompt }: Stage,
  type: string,
  name: string,
  input: unknown,
): Block & { id: string } {
  for (;;) {
    const id = chance.id(type === "tool_use" ? "toolu" : "srvtoolu", prompt.prefix);
    if (!prompt.sequence.callIds.has(id)) return { type, id, name, input };
  }
}

function searchResult(id: string): Block {
  const page = {
    title: "Example Domain",
    url: "https://example.com/",
    encrypted_content: id,
    page_age: null,
  };
  return {
    type: "web_search_tool_result",
    tool_use_id: id,
    content: [{ type: "web_search_result", ...page }],
  };
}
