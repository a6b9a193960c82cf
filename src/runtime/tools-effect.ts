/** Runs client tools. Whatever a tool does, its call gets a result. */
import type { BetaRunnableTool } from "@anthropic-ai/sdk/lib/tools/BetaRunnableTool";
import type { BetaRunnableToolset } from "@anthropic-ai/sdk/lib/tools/BetaRunnableToolset";
import type { BetaToolUseBlock } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { fromCallback } from "xstate";
import type { Effects, ToolsCommand } from "../../machines/effects.ts";
import { toolKey } from "../../machines/settings.ts";
import { toToolResult } from "../history/input.ts";
import type { ToolCall, ToolResult } from "../protocol/blocks.ts";
import { messageOf } from "../protocol/errors.ts";
import { copy } from "../protocol/json.ts";
import type { Tool } from "./options.ts";
import { keyOf } from "./tool-settings.ts";

/** The functions behind the tool definitions, by `toolKey`. */
export type Toolbox = Map<string, Tool>;

/** Tools are only ever added: a call that was made before an update still finds its function. */
export function stockToolbox(toolbox: Toolbox, tools: readonly Tool[] = []): Toolbox {
  for (const tool of tools) if ("run" in tool) toolbox.set(keyOf(tool), tool);
  return toolbox;
}

export function toolsEffect(wiringOf: (system: object) => { toolbox: Toolbox }): Effects["tools"] {
  return fromCallback<ToolsCommand>(({ sendBack, receive, system }) => {
    const { toolbox } = wiringOf(system);
    let batch: Batch | undefined;
    const report = (result: ToolResult): void => sendBack({ type: "tool.returned", result, at: Date.now() });
    receive((command) => {
      if (command.type === "abort") return batch?.abort();
      batch = new Batch();
      for (const sequence of sequencesOf(command.calls)) void runSequence(toolbox, sequence, batch, report);
    });
    sendBack({ type: "effects.started" });
    return () => batch?.abort();
  });
}

/** The calls of one response. Their signal is made only if a tool asks for it, since few do and it is dear. */
class Batch extends AbortController {
  isAborted = false;

  override abort(): void {
    this.isAborted = true;
    super.abort();
  }
}

/** Calls run side by side, but those of one toolset act on one screen, and so in order. */
function sequencesOf(calls: readonly ToolCall[]): Iterable<ToolCall[]> {
  const sequences = new Map<string, ToolCall[]>();
  for (const call of calls) {
    const key = call.toolset_name ? toolKey(call) : call.id;
    sequences.set(key, [...(sequences.get(key) ?? []), call]);
  }
  return sequences.values();
}

async function runSequence(
  toolbox: Toolbox,
  calls: ToolCall[],
  batch: Batch,
  report: (result: ToolResult) => void,
): Promise<void> {
  // Listeners hear of a call first, and may still abort it.
  await undefined;
  let hasFailed = false;
  for (const call of calls) {
    const skipped = batch.isAborted ? "the turn was aborted" : hasFailed && "an earlier action failed";
    const result: ToolResult = skipped
      ? toToolResult(call, `The call was not run: ${skipped}.`, true)
      : await runCall(toolbox.get(toolKey(call)) as Tool, call, batch);
    hasFailed = result.is_error === true;
    // A tool that fails because it was aborted has said nothing of its work, so its call stays interrupted.
    if (skipped || !hasFailed || !batch.isAborted) report(result);
  }
}

async function runCall(tool: Tool, call: ToolCall, batch: Batch): Promise<ToolResult> {
  try {
    // The call is frozen history; a tool may do as it likes with its own copy.
    const toolUse = copy(call) as BetaToolUseBlock;
    const context = {
      toolUse,
      toolUseBlock: toolUse,
      get signal(): AbortSignal {
        return batch.signal;
      },
    };
    if (call.toolset_name)
      return toToolResult(call, await (tool as BetaRunnableToolset).run(context, toolUse));
    const runnable = tool as BetaRunnableTool<unknown>;
    return toToolResult(
      call,
      await runnable.run(runnable.parse ? runnable.parse(toolUse.input) : toolUse.input, context),
    );
  } catch (error) {
    const isToolError = error instanceof Error && error.name === "ToolError" && "content" in error;
    return toToolResult(call, isToolError ? error.content : `Error: ${messageOf(error)}`, true);
  }
}
