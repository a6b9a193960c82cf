import { callTool, consult, say, stop, think } from "advisor-machine/testing";
import { describe, expect, test, vi } from "vitest";
import { CHECKING, manualTool, outline, start, tool } from "../support/harness.ts";

describe("fork", () => {
  test("branches share their past, and then go their own ways", async () => {
    const { conversation, refused } = start([think("Hm"), consult(), say("One."), stop()], {
      advisor: { model: CHECKING.advisor, maxCalls: 1 },
      thread: true,
    });
    await conversation.send("1");
    const fork = conversation.fork();
    await Promise.all([fork.send("2b"), conversation.send("2a")]);
    expect(fork.messages[1]).toBe(conversation.messages[1]);
    expect([conversation.messages[2].content, fork.messages[2].content]).toEqual(["2a", "2b"]);
    expect(fork.state.advisor).toBe("capReached");
    expect(refused()).toEqual([]);
  });

  test("from an earlier turn has the history, count and spend of that time", async () => {
    const { conversation } = start([say("One."), stop(), consult(), say("Two.")], {
      advisor: { model: CHECKING.advisor, maxCalls: 1 },
    });
    await conversation.send("1");
    const { messages, usage, state } = conversation;
    await conversation.send("2");
    expect(conversation.fork({ turns: 1 })).toMatchObject({ messages, usage, state });
    expect(conversation.fork({ turns: 0 }).messages).toEqual([]);
    expect(() => conversation.fork({ turns: 3 })).toThrow(/turns must be a whole number from 0 to 2/);
  });

  test("in the middle of a response keeps the advice that had arrived", async () => {
    const { conversation, refused } = start([say("Asking."), consult(), say("Done."), stop()]);
    let fork: typeof conversation;
    conversation.on("consultFinished", () => {
      fork = conversation.fork();
    });
    await conversation.send("Go");
    expect(outline(fork.messages)).toBe("U[text] A[text, server_tool_use, advisor_tool_result]");
    expect((await fork.resume()).status).toBe("completed");
    expect(refused()).toEqual([]);
  });

  test("while tools are awaited lets each branch answer", async () => {
    const { conversation } = start([callTool("approve")], { tools: [manualTool("approve")] });
    const [{ id }] = (await conversation.send("Go")).toolCalls;
    const fork = conversation.fork();
    expect(fork.state.turn).toBe("awaitingTools");
    await fork.submitToolResults([{ tool_use_id: id, content: "no" }]);
    await conversation.submitToolResults([{ tool_use_id: id, content: "yes" }]);
    expect([fork, conversation].map(({ messages }) => messages[2].content[0].content)).toEqual(["no", "yes"]);
  });
});

describe("the messages option", () => {
  const user = (content) => ({ role: "user", content });
  const assistant = (...content) => ({ role: "assistant", content });
  const call = { type: "server_tool_use", id: "srvtoolu_a", name: "advisor", input: {} };
  const advice = {
    type: "advisor_tool_result",
    tool_use_id: "srvtoolu_a",
    content: { type: "advisor_result", text: "Drain it." },
  };

  test("is repaired, says so once, and counts advice that it had to drop", async () => {
    const messages = [user("Summary"), assistant(advice, { type: "text", text: "Kept." })];
    const { conversation, eventsOf, offers, refused } = start([], {
      messages,
      advisor: { model: CHECKING.advisor, maxCalls: 3 },
    });
    await conversation.send("1");
    await conversation.send("2");
    expect(eventsOf("repair")).toMatchObject([
      { reason: "imported", changes: [{ rule: "R9", message: 1, block: 0 }] },
    ]);
    expect([offers()[0].max_uses, refused()]).toEqual([2, []]);
  });

  test.each([
    [{ model: CHECKING.advisor }, "U[text] A[server_tool_use] A[advisor_tool_result, text]"],
    [false, "U[text] A[text]"],
  ])("a pause that was saved as finished resumes, with advisor %j", async (advisor, view) => {
    const { conversation, refused } = start([], { messages: [user("Go"), assistant(call)], advisor });
    await conversation.resume();
    expect([outline(conversation.messages), refused()]).toEqual([view, []]);
  });

  test("an open call in it is never run, since it may have run already", async () => {
    const run = vi.fn();
    const messages = [user("Go"), assistant({ type: "tool_use", id: "toolu_a", name: "read", input: {} })];
    const { conversation } = start([], { messages, tools: [tool("read", run)] });
    expect((await conversation.resume()).status).toBe("completed");
    expect(run).not.toHaveBeenCalled();
  });

  test("a trailing system message moves behind the new input and its guidance", async () => {
    const { conversation, refused } = start([], {
      messages: [user("Go"), { role: "system", content: "Be brief." }],
      advisor: { model: CHECKING.advisor, guidance: true },
    });
    await conversation.send("More");
    expect([outline(conversation.messages), refused()]).toEqual([
      "U[text] U[text] U[text] S[text] A[text]",
      [],
    ]);
  });

  test("thinking from under another prompt does not get the request refused", async () => {
    const first = start([think("Hm"), say("One.")], { system: "Old rules" });
    await first.conversation.send("Go");
    const { conversation, refused } = start([], {
      messages: first.conversation.messages,
      system: "New rules",
    });
    await conversation.send("More");
    expect(refused()).toEqual([]);
  });

  test("a long one is sent whole, and can still be edited at its end", async () => {
    const messages = Array.from({ length: 128 }, (_, n) => [
      user(`Q${n}`),
      assistant({ type: "text", text: `A${n}` }),
    ]).flat();
    const { conversation, simulator } = start([stop("refusal")], { messages });
    await conversation.send("Refused");
    expect(conversation.messages).toEqual(messages);
    await conversation.send("Next");
    expect(simulator.requests[1].messages).toEqual([...messages, user("Next")]);
  });
});

test("a fork keeps an unlimited bound that an instance of a class gave", async () => {
  class Advisor {
    model = "claude-opus-5-5";
    maxCalls = Infinity;
  }
  const { conversation } = start([consult(), say("Done.")], { advisor: new Advisor() });
  expect((await conversation.fork().send("Go")).consults).toMatchObject([{ model: "claude-opus-5-5" }]);
});
