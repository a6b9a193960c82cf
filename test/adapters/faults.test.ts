import { callTool, consult, createSimulator, pause, say, think } from "advisor-machine/testing";
import { describe, expect, it } from "vitest";
import { CHECKING } from "../support/harness.ts";
import { chatLoop, generateLoop } from "./loops/ai-sdk.ts";
import { AI_VERSIONS } from "./loops/ai-versions.ts";
import { langchainLoop } from "./loops/langchain.ts";
import { runnerLoop } from "./loops/runner.ts";

const LOOPS = {
  "SDK runner": runnerLoop(false),
  "SDK runner, streamed": runnerLoop(true),
  generateText: generateLoop(AI_VERSIONS[0]),
  useChat: chatLoop(AI_VERSIONS[1]),
  "LangChain stream": langchainLoop("stream"),
};

const RESPONSES = [
  (id) => [think(`Thought ${id}.`), say(`<${id}>`), consult("", { pending: true }), callTool("read", { id })],
  (id) => [consult(), think(`Thought ${id}.`), say(`<${id}>`), consult("", { pending: true })],
  (id) => [say(`<${id}>`), pause()],
  (id) => [consult(), callTool("read", { id })],
];

describe.each(Object.entries(LOOPS))("%s under random faults", (_, open) => {
  it.each([1, 2, 3, 4])(
    "sends only valid requests, and shows and runs nothing twice (seed %i)",
    async (seed) => {
      let id = 0;
      const clientSide = seed % 4 === 0;
      const simulator = createSimulator({
        script: ({ step }) => (step < 3 ? RESPONSES[(++id * 7 + seed) % 4](id) : [say(`<${++id}>`)]),
        faults: { seed, brokenStreams: 0.2, overloaded: 0.1, advisorErrors: 0.2 },
        knowsAdvisor: !clientSide,
      });
      const reads = [];
      const loop = open({
        adapted: true,
        fetch: simulator.fetch,
        baseURL: "http://simulator.invalid",
        model: CHECKING.model,
        advisor: { model: CHECKING.advisor, maxCalls: 6, mode: clientSide ? "client" : "auto" },
        options: { idleTimeoutMs: 100 },
        read: (input) => String(reads.push(input.id)),
      });
      let text = "";
      for (let turn = 0; turn < 6; turn++) text += await loop.send(`Turn ${turn}.`).catch(() => "");
      const marks = text.match(/<\d+>/g) ?? [];
      expect(simulator.refusals.map(({ refusal }) => refusal)).toEqual([]);
      expect(simulator.requests.length).toBeGreaterThanOrEqual(6);
      expect([marks, reads]).toEqual([[...new Set(marks)], [...new Set(reads)]]);
    },
  );
});
