/** What the framework adapters keep from one request to the next. */
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { HumanMessage } from "@langchain/core/messages";
import { advisorModel } from "advisor-machine/ai-sdk";
import { ChatAdvisor } from "advisor-machine/langchain";
import { createSimulator, say } from "advisor-machine/testing";
import { generateText } from "ai";
import { describe, expect, it, vi } from "vitest";
import { CHECKING, clientOf } from "../support/harness.ts";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

const HOSTS = {
  "the AI SDK": (client) => {
    const model = advisorModel(CHECKING.model, { client });
    return {
      ask: (content) => ({ role: "user", content }),
      reply: async (messages) => (await generateText({ model, messages })).response.messages[0],
    };
  },
  LangChain: (client) => {
    const model = new ChatAdvisor({ model: CHECKING.model, apiKey: "test", createClient: () => client });
    return { ask: (content) => new HumanMessage(content), reply: (messages) => model.invoke(messages) };
  },
};

describe.each(Object.keys(HOSTS))("with %s", (name) => {
  /** Plays twelve turns, each with the last `window` messages, and shows `hear` the first message of each request. */
  async function converse(window: number, hear: (message: object) => void) {
    const { messages: api } = clientOf(createSimulator({ script: () => [say("Done.")], record: false })).beta;
    const create = (params, options) => {
      hear(params.messages[0]);
      return api.create(params, options);
    };
    const { ask, reply } = HOSTS[name]({ beta: { messages: { create } } });
    const messages = [];
    for (let turn = 0; turn < 12; turn++) {
      messages.push(ask(`Question ${turn}`));
      messages.push(await reply(messages.slice(-window)));
    }
    return messages;
  }

  it("a growing history is copied once", async () => {
    const firsts = [];
    await converse(Infinity, (message) => firsts.push(message));
    expect(new Set(firsts.slice(2)).size).toBe(1);
  });

  it.each([3, 7])("a sliding window of %i messages leaves at most one copy behind", async (window) => {
    const firsts = [];
    const kept = await converse(window, (message) => firsts.push(new WeakRef(message)));
    await vi.waitFor(() => {
      collectGarbage();
      expect(firsts.filter((first) => first.deref()).length).toBeLessThanOrEqual(1);
    }, 10_000);
    expect(kept).toHaveLength(24);
  });
});
