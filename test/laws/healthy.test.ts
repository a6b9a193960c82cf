import { openConversation } from "advisor-machine";
import { createSimulator } from "advisor-machine/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { healthyTurn, pair, runs, text } from "../support/arbitraries.ts";
import { clientOf, start, tool, WEB_SEARCH } from "../support/harness.ts";

const conversations = fc.record({
  models: pair,
  turns: fc.array(fc.tuple(text, healthyTurn), { minLength: 1, maxLength: 4 }),
  acceptsTrailingResult: fc.boolean(),
  acceptsBlocksWithoutTool: fc.boolean(),
});

describe.each([false, true])("over generated conversations, with thread: %s", (thread) => {
  function optionsFor({ model, advisor }) {
    return { model, advisor: { model: advisor }, tools: [tool("read"), WEB_SEARCH], thread };
  }

  async function play({ models, turns, ...switches }, wire = {}) {
    const run = start([], optionsFor(models), { ...switches, ...wire });
    const statuses = [];
    for (const [input, steps] of turns) {
      run.simulator.enqueue(...steps);
      statuses.push(
        (await run.conversation.send(input).catch((error) => ({ status: error.message }))).status,
      );
    }
    return { ...run, statuses };
  }

  function law(name, holds) {
    test(name, () =>
      fc.assert(
        fc.asyncProperty(conversations, async (plan) => holds(await play(plan), plan)),
        runs(40),
      ),
    );
  }

  law("no request is refused", ({ refused, statuses }) => {
    expect(refused()).toEqual([]);
    expect(new Set(statuses)).toEqual(new Set(["completed"]));
  });

  law("what was received is sent back deep-equal and in order", ({ simulator, conversation }) => {
    const replies = (messages) =>
      messages.filter(({ role }) => role === "assistant").map(({ content }) => content);
    const received = simulator.requests.map(({ response }) => response?.content);
    simulator.requests.forEach(({ messages }, index) => {
      expect(replies(messages)).toStrictEqual(received.slice(0, index));
    });
    expect(replies(conversation.messages)).toStrictEqual(received);
  });

  law("without an edit each request extends the last", ({ simulator: { requests } }) => {
    requests.slice(1).forEach(({ messages, body }, index) => {
      const earlier = requests[index];
      expect(messages.length).toBeGreaterThan(earlier.messages.length);
      expect(JSON.stringify(messages.slice(0, earlier.messages.length))).toBe(
        JSON.stringify(earlier.messages),
      );
      if (thread) expect(body.thread.type).toBe("continue");
      else expect({ ...body, messages: [] }).toEqual({ ...earlier.body, messages: [] });
    });
  });

  law(
    "the chart's shortcuts, which a store rules out, change no entry",
    async (run, { models, turns, ...switches }) => {
      const simulator = createSimulator({ script: turns.flatMap(([, steps]) => steps), ...switches });
      const store = {
        read: async () => [],
        append: async () => {},
        list: async () => [],
        delete: async () => {},
      };
      const stored = await openConversation({
        ...optionsFor(models),
        client: clientOf(simulator),
        store,
        id: "a",
      });
      for (const [input] of turns) await stored.send(input);
      const timeless = ({ transcript }) =>
        JSON.stringify(transcript, (key, value) => (key === "at" || key === "durationMs" ? 0 : value));
      expect(timeless(run.conversation)).toBe(timeless(stored));
    },
  );

  test("any chunking of the stream gives the same history", () => {
    const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 200 }), fc.integer({ min: 200, max: 5000 })), {
      minLength: 1,
    });
    const property = fc.asyncProperty(
      conversations,
      sizes,
      fc.integer({ min: 1, max: 9 }),
      async (plan, bytes, deltaCharacters) => {
        let chunk = 0;
        const whole = await play(plan, { chunkBytes: 1e6, deltaCharacters: 1e6 });
        const pieces = await play(plan, { chunkBytes: () => bytes[chunk++ % bytes.length], deltaCharacters });
        expect(pieces.conversation.messages).toStrictEqual(whole.conversation.messages);
      },
    );
    return fc.assert(property, runs(20));
  });
});
