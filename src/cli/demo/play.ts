/** The demo's application code. It knows nothing of the simulator: pass `new Anthropic()` and it is real. */
import { type Client, type Conversation, createConversation } from "../../index.ts";
import type { Printer } from "../terminal/printer.ts";
import { TurnView } from "../terminal/turn-view.ts";
import { projectTools } from "./project.ts";

const BUDGET_USD = 1;

const PROMPTS = [
  "Add graceful shutdown to the worker pool in pool.js.",
  "What if a job never finishes? Give close() a deadline.",
  "Review the change before I merge it.",
  "Thanks. Write the commit message.",
];

export async function play(client: Client, printer: Printer): Promise<Conversation> {
  const conversation = createConversation({
    client,
    model: "claude-sonnet-5",
    // These two give advice in plain text. The newest advisors encrypt theirs.
    advisor: {
      model: "claude-opus-4-8",
      fallbacks: ["claude-opus-4-7"],
      maxCalls: 2,
      guidance: { timing: true },
    },
    system: "You are a careful coding assistant. Read a file before you change it, and keep answers short.",
    tools: projectTools(),
    budgetUsd: BUDGET_USD,
  });
  const view = new TurnView(printer, printer);
  conversation.on("*", (event) => view.show(event));

  for (const [index, prompt] of PROMPTS.entries()) {
    printer.line();
    printer.line(["green", `Turn ${index + 1} › `], ["bold", prompt]);
    const before = conversation.usage;
    await conversation.send(prompt).finally(() => view.settle());
    view.showCost(conversation.usage, before, BUDGET_USD);
  }
  return conversation;
}
