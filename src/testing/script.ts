/** Cuts a flat list of steps into responses. */
import type {
  BetaMessageParam,
  MessageCreateParams,
} from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Prompt } from "./prompt.ts";
import {
  type BreakStep,
  type ContentStep,
  consult,
  type FailStep,
  type Step,
  type StopStep,
  say,
} from "./steps.ts";
import { ADVISOR_TOOL, toBlocks, type WireRequest } from "./wire.ts";

/** What a function script is told: the request, with a thread expanded, and facts read from its history. */
export type ScriptRequest = MessageCreateParams & {
  messages: BetaMessageParam[];
  /** Who would run a `consult` step; `undefined` if it would be skipped. */
  advisor: "server" | "client" | undefined;
  /** The number of the turn, from 1. */
  turn: number;
  /** The assistant messages in this turn so far. */
  step: number;
  /** The server-side consults of this turn that gave advice. */
  consults: number;
  /** Whether a pending call's result will open the response. */
  pending: boolean;
  /** Whether the history ends in an assistant message. */
  resuming: boolean;
  /** The text of the latest user message that has any. */
  userText: string;
};

export type Script = readonly Step[] | ((request: ScriptRequest) => readonly Step[]);

/** The steps of one response. */
export interface Scene {
  steps: ContentStep[];
  end?: StopStep | BreakStep | FailStep;
}

function advisorMode(request: WireRequest, prompt: Prompt): ScriptRequest["advisor"] {
  const tool = prompt.offered("advisor");
  if (!tool || request.tool_choice?.type === "none") return undefined;
  return tool.type === ADVISOR_TOOL ? "server" : "client";
}

export function describeRequest(request: WireRequest, prompt: Prompt): ScriptRequest {
  const textOf = ({ content }: WireRequest["messages"][number]) =>
    toBlocks(content)
      .map(({ text }) => text ?? "")
      .join("");
  return {
    ...(request as unknown as MessageCreateParams),
    advisor: advisorMode(request, prompt),
    turn: prompt.turn.number,
    step: prompt.turn.responses,
    consults: prompt.turn.consults,
    pending: prompt.sequence.pending.size > 0,
    resuming: prompt.sequence.role === "assistant",
    get userText() {
      const message = request.messages.findLast((each) => each.role === "user" && textOf(each) !== "");
      return message ? textOf(message) : "";
    },
  };
}

/** Takes the steps of the next response off the front of `queue`. */
export function takeScene(queue: Step[], request: WireRequest, prompt: Prompt): Scene {
  const mode = advisorMode(request, prompt);
  const isSkipped = (step: Step) =>
    (step.kind === "consult" && !mode) ||
    (step.kind === "think" && request.thinking?.type === "disabled") ||
    (step.kind === "callTool" && request.tool_choice?.type === "none");

  const [first] = queue;
  if (first?.kind === "fail") {
    queue.shift();
    return { steps: [], end: first };
  }
  const forced = mode && request.tool_choice?.type === "tool" && request.tool_choice.name === "advisor";
  const steps: ContentStep[] = forced && first?.kind !== "consult" ? [consult()] : [];
  for (let next = queue[0]; next && next.kind !== "fail"; next = queue[0]) {
    if (!belongs(next, steps.at(-1), mode)) break;
    queue.shift();
    if (next.kind === "stop" || next.kind === "break") return { steps, end: next };
    if (!isSkipped(next)) steps.push(next);
  }
  return { steps: steps.length > 0 ? steps : [say("Done.") as ContentStep] };
}

/** Whether `next` is part of the same response as `last`. */
function belongs(next: Step, last: ContentStep | undefined, mode: ScriptRequest["advisor"]): boolean {
  const handsOver =
    last?.kind === "callTool" || isPending(last) || (last?.kind === "consult" && mode === "client");
  if (!last || !handsOver) return true;
  if (last.kind === "callTool" && last.cut) return false;
  if (next.kind === "break") return true;
  // A plain stop() or pause() cannot end a response that waits for a call, so it is a response of its own.
  if (next.kind === "stop") return next.reason !== "end_turn" && next.reason !== "pause_turn";
  if (last.kind === "callTool") return next.kind === "callTool" || isPending(next);
  return isPending(last) && next.kind === "callTool";
}

export function isPending(step: Step | undefined): boolean {
  return (step?.kind === "consult" || step?.kind === "search") && step.pending === true;
}
