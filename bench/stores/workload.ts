/** A turn is two steps and four messages: a question, a tool call, 2 KB of output and an answer. */
import Anthropic from "@anthropic-ai/sdk";
import { openConversation, type Store } from "advisor-machine";
import { callTool, consult, createSimulator, say } from "advisor-machine/testing";
import { LENIENT, tool } from "../../test/support/harness.ts";

export const STEPS_PER_TURN = 2;
export const MESSAGES_PER_TURN = 4;

const prose = (length: number) => "The pool drains its queue before it stops. ".repeat(50).slice(0, length);
const read = tool("read", () => 'export const job = { name: "drain", retries: 3 };\n'.repeat(40));
export const QUESTION = prose(200);

const simulator = createSimulator({
  script: ({ turn, step }) =>
    step === 0
      ? [
          ...(turn % 10 === 0 ? [consult(prose(1000))] : []),
          say(prose(100)),
          callTool("read", { path: "pool.ts" }),
        ]
      : [say(prose(600))],
  contextLimit: Number.MAX_SAFE_INTEGER,
  deltaCharacters: 1000,
  record: false,
});

/** Milliseconds that the simulator has taken to judge requests and make up replies. */
export const endpoint = { ms: 0 };

const client = new Anthropic({
  apiKey: "test",
  async fetch(...args) {
    const start = performance.now();
    const response = await simulator.fetch(...args);
    endpoint.ms += performance.now() - start;
    return response;
  },
});

/** With threads, since a request that carries the whole history cannot cost the same at any length. */
export function open(store: Store, id: string) {
  const { model, advisor } = LENIENT;
  return openConversation({
    store,
    id,
    client,
    model,
    advisor: { model: advisor },
    tools: [read],
    thread: true,
  });
}
