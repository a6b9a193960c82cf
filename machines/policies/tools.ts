/** Client calls. A call's start is recorded before it runs, and a started call does not run again. */
import type { OpenCall } from "../../src/history/history.ts";
import { interruptedResult, toToolResult } from "../../src/history/input.ts";
import type { ToolCall, ToolResult } from "../../src/protocol/blocks.ts";
import type { Context } from "../context.ts";
import { type ToolMode, toolKey } from "../settings.ts";
import type { Step } from "../step.ts";

function modeOf({ settings: { toolModes, addsMessages } }: Context, call: ToolCall): ToolMode | undefined {
  // A result is a message too, so a host answers every call, even one of a tool that it does not have.
  if (!addsMessages) return "manual";
  const key = toolKey(call);
  return Object.hasOwn(toolModes, key) ? toolModes[key] : undefined;
}

export function unansweredCalls({ history, unrun }: Context): OpenCall[] {
  const open = history.openCalls.filter(({ result }) => !result);
  return open.map((each) => (unrun.includes(each.call.id) ? { ...each, started: false } : each));
}

/** The calls that are ours to answer, not the caller's. */
export function ownCalls(context: Context): OpenCall[] {
  return unansweredCalls(context).filter(({ call }) => modeOf(context, call) !== "manual");
}

/** Calls of tools that do not exist, and calls that may have run already. */
export function callsToRefuse(context: Context): OpenCall[] {
  return ownCalls(context).filter(({ call, started }) => {
    const mode = modeOf(context, call);
    return started ? mode !== "repeatable" : !mode;
  });
}

export function refuseCalls(step: Step): void {
  for (const { call, started } of callsToRefuse(step.context)) {
    const unknown = `Error: there is no tool named ${JSON.stringify(call.name)}.`;
    answerCall(step, started ? interruptedResult(call) : toToolResult(call, unknown, true));
  }
}

export function startTools(step: Step): void {
  const running = ownCalls(step.context).map(({ call }) => call.id);
  step.set({ running, unrun: [] });
  step.record({ type: "toolsStarted", ids: running });
  step.flush();
}

export function runningCalls({ history, running }: Context): ToolCall[] {
  return history.openCalls.map(({ call }) => call).filter(({ id }) => running.includes(id));
}

/** A result for a call that has one already, or is no longer open, comes too late and is ignored. */
export function answerCall(step: Step, result: ToolResult): void {
  const open = unansweredCalls(step.context).find(({ call }) => call.id === result.tool_use_id);
  if (!open) return;
  step.record({ type: "toolResult", result });
  step.emit({ type: "toolFinished", call: open.call, result });
}

export function recordToolReturn(step: Step, result: ToolResult): void {
  const { running } = step.context;
  const rest = running.filter((id) => id !== result.tool_use_id);
  answerCall(step, result);
  step.set({ running: rest });
  // The last result is saved with whatever the turn does next.
  if (rest.length > 0 || running.length === 0) step.flush();
}

/** R10: every call needs an answer before the conversation moves on. */
export function answerOpenCalls(step: Step): void {
  for (const { call, started } of unansweredCalls(step.context)) {
    answerCall(
      step,
      started
        ? interruptedResult(call)
        : toToolResult(call, "The call was not run: the conversation moved on.", true),
    );
  }
}
