/** The scenarios of docs/frameworks.md. Each judges a loop by what reaches the simulator, and throws if it fails. */
import { priceUsage } from "advisor-machine";
import {
  block,
  breakStream,
  callTool,
  consult,
  createSimulator,
  pause,
  say,
  stop,
  think,
} from "advisor-machine/testing";
import { expect } from "vitest";
import { blocksIn, CHECKING } from "../support/harness.ts";
import type { OpenLoop, Setup } from "./loops/loop.ts";

export interface Stage {
  open: OpenLoop;
  adapted: boolean;
  /** An endpoint without the advisor tool. */
  clientSide?: boolean;
  /** Over a loopback socket, not a scripted `fetch`. */
  listens?: boolean;
}

/** A loop that resumes without limit is let go after this many pauses. */
const ENDLESS = 30;

const SCENARIOS = {
  "Verbatim replay": {
    script: [
      think("Plan first."),
      say("Let me ask."),
      consult(),
      block({ type: "text", text: "Reading.", new_field: { kept: true } }),
      callTool("read", { path: "a" }),
      say("Read."),
    ],
    async check(run) {
      await run.send();
      await run.expectValidNextTurn();
      run.expectVerbatim();
    },
  },
  "Repeated pauses": {
    script: [
      say("One."),
      consult("First.", { pending: true }),
      say("Two."),
      pause(),
      say("Three."),
      pause(),
      say("End."),
    ],
    async check(run) {
      expect(await run.send()).toBe("One.Two.Three.End.");
      await run.expectValidNextTurn();
      run.expectVerbatim();
    },
  },
  "Endless pauses": {
    script: ({ userText, step }) =>
      userText.includes("shutdown") && step < ENDLESS ? [say("More."), pause()] : [say("Done.")],
    async check(run) {
      await run.send().catch(() => {});
      expect(run.served().length).toBeLessThanOrEqual(11);
      await run.expectValidNextTurn();
    },
  },
  "Pending call beside a tool": {
    script: [say("Both."), consult("Go on.", { pending: true }), callTool("read"), say("End.")],
    async check(run) {
      expect(await run.send()).toBe("Both.End.");
      await run.expectValidNextTurn();
      expect([run.reads.length, run.consults()]).toEqual([1, 1]);
      run.expectVerbatim();
    },
  },
  "Advisor error": {
    script: [say("Asking."), consult("", { error: "overloaded" }), say("Going on.")],
    async check(run) {
      expect(await run.send()).toBe("Asking.Going on.");
      await run.expectValidNextTurn();
      run.expectVerbatim();
    },
  },
  Cap: {
    script: [1, 2, 3].flatMap(() => [
      think("Hm."),
      consult(),
      say("And."),
      consult(),
      say("End."),
      stop("end_turn"),
    ]),
    maxCalls: 3,
    async check(run) {
      for (let turn = 0; turn < 3; turn++) await run.send();
      await run.expectValidNextTurn();
      expect(run.consults()).toBe(3);
    },
  },
  "Cut stream": {
    script: [say("Asking."), consult(), say("Half an answ"), breakStream("end")],
    async check(run) {
      // A clean error passes, as does a retry that leaves no trace. Half an answer taken for a whole one does not.
      const text = await run.send().catch((error) => error);
      if (!(text instanceof Error)) expect(text).toMatch(/^(Asking\.)?Done\.$/);
      await run.expectValidNextTurn();
    },
  },
  Abort: {
    script: [say("Asking."), consult("Slow.", { pending: true, delayMs: 60_000 }), callTool("read")],
    async check(run) {
      await expect(run.send(run.abortAtRequest(2))).rejects.toThrow();
      await run.expectValidNextTurn();
    },
  },
  "Unanswered call": {
    script: [say("Asking."), consult("", { unanswered: true }), say("No answer.")],
    async check(run) {
      expect(await run.send()).toContain("Asking.No answer.");
      await run.expectValidNextTurn();
    },
  },
  "Cut tool input": {
    script: [
      say("Reading."),
      callTool("read", { path: "a", body: "a long text to cut in half" }, { cut: true }),
    ],
    async check(run) {
      await run.send();
      await run.expectValidNextTurn();
      expect(run.reads).toEqual([]);
    },
  },
  "Broken stored history": {
    script: [],
    broken: true,
    async check(run) {
      await run.expectValidNextTurn();
      expect(JSON.stringify(run.served().at(-1).messages)).toContain("Let me ask.");
    },
  },
  Cost: {
    script: [say("Asking."), consult(), callTool("read"), consult(), say("End.")],
    async check(run) {
      await run.send();
      await run.expectValidNextTurn();
      expect(run.consults()).toBe(2);
      expect(run.costUsd()).toBeCloseTo(run.billUsd(), 10);
    },
  },
};

export const SCENARIO_NAMES = Object.keys(SCENARIOS);

export async function play(name: string, stage: Stage): Promise<void> {
  const { script, check, maxCalls, broken } = SCENARIOS[name];
  const simulator = createSimulator({ script, knowsAdvisor: !stage.clientSide });
  const server = stage.listens ? await simulator.listen() : undefined;
  try {
    await check(startRun(simulator, stage, { maxCalls, broken, url: server?.url }));
  } finally {
    await server?.close();
  }
}

function startRun(simulator, { open, adapted, clientSide }: Stage, { maxCalls, broken, url }) {
  const reads = [];
  let onServed = () => {};
  const setup: Setup = {
    adapted,
    broken,
    baseURL: url ?? "http://simulator.invalid",
    model: CHECKING.model,
    advisor: { model: CHECKING.advisor, maxCalls },
    async fetch(input, init) {
      const response = (url ? fetch : simulator.fetch)(input, init);
      if (url) await response;
      else await new Promise(setImmediate);
      onServed();
      return response;
    },
    read(input) {
      reads.push(input);
      return "contents";
    },
  };
  const loop = open(setup);
  const served = () => simulator.requests.filter(({ status }) => status === 200);
  const isExecutor = ({ response }) => response.model.endsWith(CHECKING.model);
  // Finding out that an endpoint has no advisor tool takes a refusal.
  const isProbe = ({ body }) => clientSide && body.tools?.some(({ type }) => type === "advisor_20260301");

  return {
    reads,
    served,
    costUsd: loop.costUsd,
    send: (signal?: AbortSignal) => loop.send("Add graceful shutdown.", signal),
    billUsd: () =>
      served().reduce(
        (sum, { response, usage }) => sum + priceUsage({ model: response.model, usage }).costUsd,
        0,
      ),
    consults: () =>
      served().filter((entry) => !isExecutor(entry)).length +
      served()
        .flatMap(({ response }) => response.content)
        .filter(({ content }) => /^advisor_(redacted_)?result$/.test(content?.type)).length,
    abortAtRequest(count: number) {
      const controller = new AbortController();
      onServed = () => served().length === count && controller.abort();
      return controller.signal;
    },
    async expectValidNextTurn() {
      expect(await loop.send("Now add a limit.")).toBe("Done.");
      expect(simulator.refusals.filter((entry) => !isProbe(entry)).map(({ refusal }) => refusal)).toEqual([]);
    },
    /** The last request holds each block of each earlier response, whole and in order. */
    expectVerbatim() {
      const entries = served().filter(isExecutor);
      const sent = entries.at(-1).messages.filter(({ role }) => role === "assistant");
      expect(blocksIn(sent)).toEqual(entries.slice(0, -1).flatMap(({ response }) => response.content));
    },
  };
}
