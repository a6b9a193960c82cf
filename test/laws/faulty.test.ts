/** Random commands against random faults. The model is what a caller can know from the outside. */
import Anthropic from "@anthropic-ai/sdk";
import { ConversationError, createConversation } from "advisor-machine";
import { createSimulator } from "advisor-machine/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { anyResponses, pair, runs, text } from "../support/arbitraries.ts";
import { manualTool, tool, WEB_SEARCH } from "../support/harness.ts";
import { recordSpans } from "../support/spans.ts";

/** The refusals that a documented recovery may draw, once each, if the endpoint has that switch off. */
const PROBES = {
  R19: "acceptsTrailingResult",
  R13: "acceptsBlankText",
  R26: "acceptsBlockBinding",
  "advisor-blocks-without-tool": "acceptsBlocksWithoutTool",
  "advisor-unknown": "knowsAdvisor",
};
const PROBE_QUIRKS = {
  R19: "refuses_trailing_result",
  R13: "refuses_blank_text",
  R26: "refuses_block_binding",
  "advisor-blocks-without-tool": "refuses_blocks_without_tool",
  "advisor-unknown": "refuses_server_advisor",
};

const mostlyTrue = fc.constantFrom(true, true, true, false);
const limit = fc.option(fc.nat(4), { nil: undefined });
const worlds = fc.record({
  models: pair,
  switches: fc.record(Object.fromEntries(Object.values(PROBES).map((name) => [name, mostlyTrue]))),
  thread: fc.boolean(),
  traces: fc.boolean(),
  advisor: fc.record({
    maxCalls: limit,
    maxCallsPerTurn: limit,
    onError: fc.constantFrom("continue", "continue", "retry", "fail"),
    guidance: fc.constantFrom(false, { timing: true, nudge: true, maxWords: 50 }),
  }),
  maxSteps: fc.constantFrom(2, 30),
});

class World {
  ran = new Set<string>();
  repeats = [];
  /** Called at each chunk of a stream and each event of the conversation. */
  tick = () => {};

  constructor(plan) {
    this.plan = plan;
    this.simulator = createSimulator(plan.switches);
    const read = tool("read", (_, { toolUse }) => {
      if (this.ran.has(toolUse.id)) this.repeats.push(toolUse.id);
      this.ran.add(toolUse.id);
      return "contents";
    });
    this.advisor = { ...plan.advisor, model: plan.models.advisor, fallbacks: [plan.models.fallback] };
    this.adopt(
      createConversation({
        client: new Anthropic({
          apiKey: "test",
          fetch: (...args) => this.fetch(...args),
          openTelemetry: plan.traces && { tracerProvider: recordSpans().tracerProvider },
          logLevel: "off",
        }),
        model: plan.models.model,
        advisor: this.advisor,
        tools: [read, manualTool("approve"), WEB_SEARCH],
        thread: plan.thread,
        maxSteps: plan.maxSteps,
        retry: { baseDelayMs: 0 },
        idleTimeoutMs: 15,
      }),
    );
  }

  adopt(conversation) {
    this.conversation = conversation;
    this.hasAdvisor = this.hasAdvisor ?? true;
    this.open = new Set();
    this.shown = "";
    conversation.on("*", (event) => {
      if (event.type === "consultStarted") this.open.add(event.id);
      if (event.type === "consultFinished") this.open.delete(event.consult.id);
      if (event.type === "text") this.shown += event.text;
      if (event.type === "retry")
        this.shown = this.shown.slice(0, this.shown.length - event.discard.text.length);
      this.tick();
    });
  }

  async fetch(...args) {
    const response = await this.simulator.fetch(...args);
    const ticking = new TransformStream({
      transform: (chunk, stream) => {
        stream.enqueue(chunk);
        this.tick();
      },
    });
    return new Response(response.body.pipeThrough(ticking), response);
  }

  async turn(run, steps, abortAt) {
    const { conversation, simulator } = this;
    const before = conversation.transcript;
    const requests = simulator.requests.length;
    const controller = new AbortController();
    let ticks = 0;
    this.tick = () => ticks++ === abortAt && controller.abort();
    this.shown = "";
    simulator.enqueue(...steps);

    const result = await run({ signal: controller.signal }).catch((error) => error);

    if (result instanceof Error) {
      expect(result).toBeInstanceOf(ConversationError);
      expect(result.code, result.message).toMatch(
        /^(authentication|advisor_failed|schema_enforcement_failed|nothing_to_resume|retries_exhausted)$/,
      );
    } else if (result.status === "completed") {
      expect(this.open).toEqual(new Set());
      expect(result.text.replace(/\s/g, "").endsWith(this.shown.replace(/\s/g, ""))).toBe(true);
    }
    expect(conversation.state.turn).toMatch(/^(idle|awaitingTools)$/);
    expect(this.repeats).toEqual([]);

    const after = conversation.transcript;
    expect(before.every((entry, index) => entry === after[index] && Object.isFrozen(entry))).toBe(true);
    this.checkCap(after);
    this.checkRequests(simulator.requests.slice(requests), before);
    return result;
  }

  /** Counted from the raw responses, not from the library's own count. */
  checkCap(transcript) {
    const { maxCalls = Infinity, maxCallsPerTurn = Infinity } = this.plan.advisor;
    const turns = [0];
    for (const entry of transcript) {
      if (entry.type === "input") turns.push(0);
      for (const block of entry.blocks ?? (entry.type === "response" ? entry.message?.content : []) ?? []) {
        const isAdvice = block.type === "advisor_tool_result" && !block.content.error_code;
        if (isAdvice && entry.type === "response") turns[turns.length - 1] += 1;
      }
      if (
        entry.type === "response" &&
        entry.role === "advisor" &&
        !entry.failure &&
        entry.message.content.some((block) => block.text)
      )
        turns[turns.length - 1] += 1;
    }
    expect(Math.max(...turns)).toBeLessThanOrEqual(maxCallsPerTurn);
    expect(turns.reduce((sum, calls) => sum + calls)).toBeLessThanOrEqual(maxCalls);
  }

  checkRequests(requests, before) {
    const drawn = new Set();
    for (const { refusal } of requests.filter((request) => request.refusal)) {
      expect(this.plan.switches[PROBES[refusal.rule]], refusal.message).toBe(false);
      const known = before.some(({ quirk }) => quirk === PROBE_QUIRKS[refusal.rule]);
      expect(known || drawn.has(refusal.rule), `probed again: ${refusal.message}`).toBe(false);
      drawn.add(refusal.rule);
    }
  }
}

function command(name, parts, run) {
  return fc.tuple(...parts).map((values) => ({
    check: () => true,
    run: async (_, world) => {
      await run(world, ...values);
    },
    toString: () => `${name}(${JSON.stringify(values)})`,
  }));
}

const abortAt = fc.option(fc.nat(60), { freq: 2, nil: undefined });
const send = command(
  "send",
  [text, anyResponses, abortAt, fc.constantFrom(false, false, true)],
  (world, input, steps, at, consult) =>
    world.turn(
      (options) => world.conversation.send(input, { ...options, consult: consult && world.hasAdvisor }),
      steps,
      at,
    ),
);
const resume = command("resume", [anyResponses, abortAt], (world, steps, at) => {
  const { conversation } = world;
  const answers = conversation.toolCalls
    .filter(({ name }) => name === "approve")
    .map(({ id }) => ({ tool_use_id: id, content: "yes" }));
  return world.turn(
    (options) =>
      answers.length ? conversation.submitToolResults(answers, options) : conversation.resume(options),
    steps,
    at,
  );
});
const changeAdvisor = command(
  "changeAdvisor",
  [fc.constantFrom("off", "advisor", "fallback")],
  (world, to) => {
    world.hasAdvisor = to !== "off";
    world.conversation.update({ advisor: world.hasAdvisor && { model: world.plan.models[to] } });
  },
);
const changeSystem = command("changeSystem", [text], (world, system) =>
  world.conversation.update({ system }),
);
const fork = command("fork", [fc.option(fc.nat(3), { nil: undefined })], (world, turns) => {
  const most = world.conversation.transcript.filter(({ type }) => type === "input").length;
  world.adopt(world.conversation.fork({ turns: turns && Math.min(turns, most) }));
});
const loseThreads = command("loseThreads", [], (world) => world.simulator.dropThreads());

test("under any commands and faults: requests are valid, the cap holds, no tool runs twice, the transcript only grows, and every turn ends", () => {
  const commands = fc.commands(
    [send, send, send, resume, resume, changeAdvisor, changeSystem, fork, loseThreads],
    { maxCommands: 10, size: "max" },
  );
  const property = fc.asyncProperty(worlds, commands, (plan, all) =>
    fc.asyncModelRun(() => ({ model: {}, real: new World(plan) }), all),
  );
  return fc.assert(property, runs(150));
}, 600_000);
