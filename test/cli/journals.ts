/** Journals as the library writes them, from simulated conversations. */
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { openConversation } from "advisor-machine";
import { fileStore } from "advisor-machine/stores/file";
import { breakStream, callTool, consult, createSimulator, say, stop } from "advisor-machine/testing";

export async function journalOf(script, prompts: string[], { output = "file text", ...options } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "advisor-journal-"));
  try {
    const conversation = await openConversation({
      store: fileStore(folder),
      id: "chat",
      client: new Anthropic({ apiKey: "test", fetch: createSimulator({ script }).fetch }),
      model: "claude-sonnet-5",
      advisor: { model: "claude-opus-4-8" },
      tools: [
        betaTool({ name: "read", description: "read", inputSchema: { type: "object" }, run: () => output }),
      ],
      retry: { baseDelayMs: 0 },
      ...options,
    });
    for (const prompt of prompts) await conversation.send(prompt);
    return { text: readFileSync(join(folder, "chat.jsonl"), "utf8"), conversation };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Three turns with a tool, a pause, advisor errors, a fallback, a retry and the cap. */
export function eventfulJournal() {
  const overloaded = consult("", { error: "overloaded" });
  return journalOf(
    [
      ...[say("Reading."), callTool("read", { path: "pool.js" }), stop("tool_use")],
      ...[consult("Drain first.", { pending: true }), say("Drained, naïvely."), stop()],
      ...[overloaded, overloaded, say("On my own."), stop()],
      ...[consult("Looks right."), say("Half a"), breakStream("reset"), say("Merged.")],
    ],
    ["Add shutdown.", "Add a deadline.", "Review it."],
    { advisor: { model: "claude-opus-4-8", fallbacks: ["claude-opus-4-7"], maxCalls: 2 } },
  );
}

/** A journal of at least so many messages: the eventful one over and over, with fresh ids and later times. */
export async function longJournal(messages: number) {
  const { text, conversation } = await eventfulJournal();
  const rounds = Math.ceil(messages / conversation.messages.length);
  const lines: string[] = [];
  for (let round = 0; round < rounds; round++) {
    for (const line of text.replaceAll("toolu_", `toolu_${round}x`).trimEnd().split("\n")) {
      const record = JSON.parse(line);
      for (const entry of record.entries) entry.at += round * 60_000;
      lines.push(JSON.stringify({ ...record, position: lines.length }));
    }
  }
  return { text: `${lines.join("\n")}\n`, turns: rounds * 3 };
}
