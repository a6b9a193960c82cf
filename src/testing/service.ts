/**
 * The life of a request: route, expand its thread, judge, fail by chance, play the script, deliver.
 * All of it is synchronous, so concurrent requests cannot interleave, and a refused one consumes nothing.
 */
import { ApiFailure } from "./api-failure.ts";
import { Chance } from "./chance.ts";
import { findQuotedConsult } from "./client-advisor.ts";
import { compactIfDue, playAdvice, playScene, toMessage } from "./compose.ts";
import { Delivery } from "./delivery.ts";
import { Draft } from "./draft.ts";
import type { Endpoint } from "./endpoint.ts";
import { errorReply, type Reply } from "./frames.ts";
import { judge } from "./judge.ts";
import type { LoggedRequest } from "./log.ts";
import { Memory } from "./memory.ts";
import { Meter } from "./meter.ts";
import type { SimulatorOptions } from "./options.ts";
import type { Stage } from "./performer.ts";
import type { Prompt } from "./prompt.ts";
import { type HttpRequest, route } from "./route.ts";
import { checkBody } from "./rules-parameters.ts";
import { describeRequest, type Scene, type ScriptRequest, takeScene } from "./script.ts";
import type { BreakKind, Step, StopStep } from "./steps.ts";
import { type Expansion, Threads } from "./threads.ts";
import { isAdvice, type WireRequest } from "./wire.ts";

/** A response as written. `scene` is present if steps of the script went into it. */
interface Take {
  stop: StopStep;
  scene?: Scene & { queued: boolean };
}

export class Service {
  readonly requests: LoggedRequest[] = [];
  readonly refusals: LoggedRequest[] = [];
  readonly queue: Step[];
  readonly threads: Threads;
  readonly #options: SimulatorOptions;
  readonly #memory = new Memory();
  readonly #chance: Chance;

  constructor(options: SimulatorOptions) {
    const { script = [], threads = true, faults } = options;
    this.queue = typeof script === "function" ? [] : [...script];
    this.threads = new Threads(threads === true);
    this.#options = options;
    this.#chance = new Chance(faults?.seed ?? 0);
  }

  /** Answers a request; `undefined` drops the connection. */
  handle(http: HttpRequest): Reply | undefined {
    const { record = true } = this.#options;
    const entry: LoggedRequest = { body: {} as LoggedRequest["body"], messages: [], betas: [], status: 0 };
    const requestId = this.#chance.id("req");
    if (record) this.requests.push(entry);
    let reply: Reply | undefined;
    try {
      reply = this.#serve(http, entry)?.reply(requestId);
    } catch (failure) {
      if (!(failure instanceof ApiFailure)) throw failure;
      entry.error = failure.error;
      if (failure.rule) entry.refusal = { rule: failure.rule, message: failure.message };
      if (failure.rule && (record || this.refusals.length < 100)) this.refusals.push(entry);
      reply = errorReply(failure, requestId);
    }
    if (reply) entry.status = reply.status;
    else entry.fault = "connection";
    return reply;
  }

  #serve(http: HttpRequest, entry: LoggedRequest): Delivery | undefined {
    const { faults, now = Date.now } = this.#options;
    const time = now();
    const { sent, body, betas, version } = route(http);
    Object.assign(entry, { body: sent, betas, messages: Array.isArray(body.messages) ? body.messages : [] });
    checkBody(body);
    const expansion = this.threads.expand(body, betas, time);
    const { request } = expansion;
    Object.assign(entry, { messages: request.messages });
    const endpoint = describeEndpoint(this.#options, this.#memory, betas, version);
    const prompt = judge(request, endpoint, expansion.held);
    if (this.#chance.happens(faults?.overloaded)) throw new ApiFailure(529);

    const memory = this.#memory;
    const meter = new Meter(request, prompt, memory.cache, time);
    const draft = new Draft(prompt, meter);
    const stage = {
      prompt,
      draft,
      meter,
      memory,
      endpoint,
      chance: this.#chance,
      advisorErrors: faults?.advisorErrors,
    };
    const take = this.#write(stage, request);
    return take && this.#deliver(stage, expansion, take, entry);
  }

  #write(stage: Stage, request: WireRequest): Take | undefined {
    const quoted = findQuotedConsult(request, this.#memory);
    if (quoted) return { stop: playAdvice(stage, request, quoted) };
    const facts = describeRequest(request, stage.prompt);
    if (compactIfDue(stage, request)) return { stop: { kind: "stop", reason: "compaction" } };
    const scene = this.#nextScene(request, stage.prompt, facts);
    if (scene.end?.kind !== "fail") return { stop: playScene(stage, scene), scene };
    if (scene.end.status === "connection") return undefined;
    throw new ApiFailure(scene.end.status, scene.end);
  }

  #nextScene(request: WireRequest, prompt: Prompt, facts: ScriptRequest): Scene & { queued: boolean } {
    const { script } = this.#options;
    const queued = this.queue.length > 0;
    const steps = !queued && typeof script === "function" ? [...script(facts)] : this.queue;
    return { ...takeScene(steps, request, prompt), queued };
  }

  #deliver(
    stage: Stage,
    { request, record }: Expansion,
    { stop, scene }: Take,
    entry: LoggedRequest,
  ): Delivery {
    const { draft, prompt, chance } = stage;
    const message = toMessage(stage, request, stop);
    const blocks = draft.parts.map(({ block }) => block);
    const settleThread = record?.(message.id, blocks, prompt);
    const cutCall = stop.reason === "max_tokens" && blocks.at(-1)?.type === "tool_use";
    const onEnd = (whole: boolean) => {
      settleThread?.(whole && stop.reason !== "refusal" && !cutCall);
      if (whole && (stop.reason === "pause_turn" || stop.reason === "compaction")) {
        this.#memory.pauses.set(prompt.ending, true);
      }
    };
    const delivery = new Delivery({ request, message, draft, entry, onEnd }, this.#options);
    if (scene?.end?.kind === "break") delivery.breakAt(scene.end, chance);
    else if (chance.happens(this.#options.faults?.brokenStreams)) {
      const how = chance.pick<BreakKind>(["end", "reset", "error", "silence", "nonsense"]);
      const arrived = delivery.breakAt(
        { kind: "break", how, afterEvents: chance.below(delivery.eventCount) },
        chance,
      );
      // The script did not plan for this retry, so it gets the same steps, from the last advice that arrived.
      const kept = draft.parts.slice(0, arrived).findLast(({ block }) => isAdvice(block))?.steps;
      if (scene?.queued) this.queue.unshift(...scene.steps.slice(kept), ...(scene.end ? [scene.end] : []));
    }
    return delivery;
  }
}

function describeEndpoint(
  options: SimulatorOptions,
  memory: Memory,
  betas: string[],
  version?: string,
): Endpoint {
  return {
    ...options,
    betas,
    version,
    hasBeta: (beta) => betas.includes(beta),
    emittedFields: (type) => memory.fieldsOf(type),
    emitted: (block) => memory.knows(block),
    paused: (ending) => memory.pauses.get(ending) === true,
  };
}
