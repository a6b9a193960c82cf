/** Plays each recording to a conversation. The SDK's own accumulator says what the blocks should be. */
import { readdirSync, readFileSync } from "node:fs";
import Anthropic from "@anthropic-ai/sdk";
import { checkHistory, createConversation } from "advisor-machine";
import { describe, expect, it } from "vitest";
import { tool } from "../support/harness.ts";

const folder = new URL("../../../shared/recordings/", import.meta.url);
const recordings = readdirSync(folder)
  .filter((name) => name.endsWith(".json"))
  .map((name) => ({ name, exchanges: JSON.parse(readFileSync(new URL(name, folder), "utf8")).exchanges }));

const exchanges = recordings.flatMap(({ name, exchanges }) =>
  exchanges.map((exchange, index) => ({ name, index, ...exchange })),
);
const LAST = {
  body: {
    id: "msg_last",
    type: "message",
    role: "assistant",
    model: "claude-sonnet-5",
    content: [{ type: "text", text: "The end." }],
    stop_reason: "end_turn",
    usage: { input_tokens: 1, output_tokens: 1 },
  },
};

function respond({ status = 200, events, body }): Response {
  if (!events) return Response.json(body, { status });
  const text = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
  const bytes = new TextEncoder().encode(text);
  // An odd size cuts events, and characters too.
  const chunks = Array.from({ length: Math.ceil(bytes.length / 61) }, (_, n) =>
    bytes.subarray(n * 61, (n + 1) * 61),
  );
  return new Response(ReadableStream.from(chunks), { headers: { "content-type": "text/event-stream" } });
}

async function messageOf(exchange) {
  if (!exchange.events) return exchange.body;
  const client = new Anthropic({ apiKey: "test", fetch: async () => respond(exchange) });
  const stream = client.beta.messages.stream({ model: "any", max_tokens: 1, messages: [] });
  return JSON.parse(JSON.stringify(await stream.finalMessage()));
}

function converse(answers, options) {
  const requests = [];
  const fetch = async (_url, { body }) => respond(answers[requests.push(JSON.parse(body)) - 1] ?? LAST);
  const client = new Anthropic({ apiKey: "test", fetch });
  return { requests, conversation: createConversation({ client, model: "claude-sonnet-5", ...options }) };
}

describe.each(recordings.filter(({ exchanges }) => exchanges[0].status === 200))("$name", ({ exchanges }) => {
  async function play() {
    const answers = exchanges.filter(({ status }) => status === 200);
    const expected = await Promise.all(answers.map(messageOf));
    const calls = expected.flatMap(({ content }) => content).filter(({ type }) => type === "tool_use");
    const { conversation, requests } = converse(answers, {
      model: expected[0].model,
      tools: [...new Set(calls.map(({ name }) => name))].map((name) => tool(name)),
      messages: answers[0].request?.messages ?? [{ role: "user", content: "Start." }],
    });
    let shown = "";
    conversation.on("text", ({ text }) => {
      shown += text;
    });
    await conversation.resume();
    while (requests.length <= answers.length) await conversation.send("Go on.");
    return { conversation, requests, expected, shown };
  }

  it("folds to the blocks that the SDK gets, and shows their text", async () => {
    const { conversation, expected, shown } = await play();
    const received = conversation.transcript
      .filter(({ type }) => type === "response")
      .map(({ message }) => message);
    const essence = ({ id, content, stop_reason, usage }) => ({
      id,
      content,
      stop_reason,
      output: usage.output_tokens,
    });
    expect(received.map(essence)).toStrictEqual([...expected, LAST.body].map(essence));
    const texts = [...expected, LAST.body].flatMap(({ content }) =>
      content.filter(({ type }) => type === "text"),
    );
    expect(shown).toBe(texts.map(({ text }) => text).join(""));
  });

  it("goes back verbatim in the next request, with its container", async () => {
    const { requests, expected } = await play();
    let container: string | undefined;
    for (const [index, response] of expected.entries()) {
      const [sent, next] = [requests[index].messages, requests[index + 1]];
      const reply = response.content.length > 0 ? [{ role: "assistant", content: response.content }] : [];
      expect(next.messages.slice(0, sent.length + reply.length)).toStrictEqual([...sent, ...reply]);
      expect(checkHistory(next.messages)).toEqual([]);
      container = response.container?.id ?? container;
      expect(next.container).toBe(container);
    }
  });
});

it.each(exchanges.filter(({ request, status }) => request && status === 200))(
  "finds nothing in accepted request $index of $name",
  ({ request }) => expect(checkHistory(request.messages)).toEqual([]),
);

it.each(["error-orphan-tool-result.json", "error-tool-result-for-server-call.json"])(
  "finds the result that the API refused in %s",
  (file) => {
    const { request, body } = exchanges.findLast(({ name }) => name === file);
    const { message, block } = checkHistory(request.messages).find(({ rule }) => rule === "R11");
    expect(body.error.message).toContain(request.messages[message].content[block].tool_use_id);
  },
);

it.each(exchanges.filter(({ status }) => status !== 200))(
  "passes on the API's words in $name",
  async (refusal) => {
    const { conversation } = converse(Array(5).fill(refusal), {});
    await expect(conversation.send("Start.")).rejects.toMatchObject({
      status: refusal.status,
      message: expect.stringContaining(refusal.body.error.message.slice(0, 80)),
    });
  },
);
