import { ADVISOR_BETA, ADVISOR_TOOL, EXECUTOR, MAX_TOKENS, SYSTEM } from "../task.js";
import { createClient, fileTool } from "./sdk.js";

/** With the tool removed, the documented recipe for a cap. */
const AFTER_CAP = {
  betas: [ADVISOR_BETA, "thinking-binding-controls-2026-08-01"],
  thinking: { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } },
};

export async function connect(url, { tuned, adapted, watcher }) {
  const adapter = adapted && (await import("advisor-machine/fetch"));
  const client = createClient(url, { fetch: adapter?.createAdvisorFetch(), watcher });
  const advisor = tuned ? { ...ADVISOR_TOOL, max_tokens: 2048 } : ADVISOR_TOOL;
  return async ({ load, prompts, onText, runTool }) => {
    const file = fileTool(runTool);
    let runner;
    for (const prompt of prompts) {
      const earlier = runner?.params.messages ?? [];
      runner = client.beta.messages.toolRunner({
        model: EXECUTOR,
        max_tokens: MAX_TOKENS,
        system: SYSTEM,
        betas: [ADVISOR_BETA],
        tools: [file, advisor],
        messages: [...earlier, { role: "user", content: prompt }],
        stream: true,
        ...(!load.thread && { thread: false }),
        ...(tuned && { cache_control: { type: "ephemeral" } }),
        ...(countConsults(earlier) >= load.cap && { ...AFTER_CAP, tools: [file] }),
      });
      // A listener is the runner's cheapest way to show text: it spares an await for each event.
      for await (const stream of runner) await stream.on("text", onText).done();
    }
    // A runner is thenable, so on its own it would resolve to its last message and be collected.
    return { runner };
  };
}

function countConsults(messages) {
  return messages.flatMap(({ content }) => content).filter(({ type }) => type === "advisor_tool_result")
    .length;
}
