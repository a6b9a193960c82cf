import { setTimeout } from "node:timers/promises";
import { createConversation } from "advisor-machine";
import { ADVISOR, EXECUTOR, SYSTEM } from "../task.js";
import { createClient, fileTool } from "./sdk.js";

export function connect(url, { stream, maxCallsPerTurn, watcher, toolMs }) {
  const client = createClient(url, { watcher });
  return async ({ load, prompts, onText, runTool }) => {
    const conversation = createConversation({
      client,
      model: EXECUTOR,
      system: SYSTEM,
      advisor: { model: ADVISOR, maxCalls: load.cap, maxCallsPerTurn },
      tools: [fileTool(toolMs ? (input) => setTimeout(toolMs, runTool(input)) : runTool)],
      maxSteps: load.steps + 1,
      thread: load.thread,
    });
    if (!stream) conversation.on("text", ({ text }) => onText(text));
    for (const prompt of prompts) {
      if (!stream) await conversation.send(prompt);
      else
        for await (const event of conversation.stream(prompt)) if (event.type === "text") onText(event.text);
    }
    return conversation;
  };
}
