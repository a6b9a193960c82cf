import { type ConversationState, stateOf } from "../../machines/conversation.ts";
import type { Command, TurnResult } from "../../machines/events.ts";
import { unansweredCalls } from "../../machines/policies/tools.ts";
import { isTurnOver } from "../../machines/policies/turns.ts";
import type { Settings } from "../../machines/settings.ts";
import type { Entry } from "../history/entries.ts";
import type { History } from "../history/history.ts";
import type { Input } from "../history/input.ts";
import { slice } from "../history/log.ts";
import { messagesOf } from "../history/view.ts";
import type { Message, ToolCall } from "../protocol/blocks.ts";
import { copy, isRecord } from "../protocol/json.ts";
import type { Usage } from "../protocol/usage.ts";
import { checkKeys, demand, invalidOption, oneOf } from "./checks.ts";
import { Driver } from "./driver.ts";
import { EventStream } from "./event-stream.ts";
import { branch } from "./fork.ts";
import { type ConversationEvent, type EventType, type Listener, Listeners } from "./listeners.ts";
import { checkOptions, sendEvent, startingHistory } from "./logic.ts";
import type { AdvisorOptions, ConversationOptions, SendOptions, UpdateOptions } from "./options.ts";
import type { Save } from "./save-effect.ts";
import { resolveSettings, TURN_KEYS } from "./settings.ts";
import { type ToolAnswer, toResults } from "./tool-answers.ts";
import { stockToolbox, type Toolbox } from "./tools-effect.ts";
import { clientTransport } from "./transport.ts";

/** Throws a `ConversationError` if an option or the earlier history is unusable. Sends nothing. */
export function createConversation(options: ConversationOptions): Conversation {
  checkOptions(options, ["inspect"]);
  return new Conversation(options, startingHistory(options.messages));
}

export class Conversation {
  readonly #driver: Driver;
  readonly #listeners = new Listeners();
  readonly #toolbox: Toolbox;
  #options: ConversationOptions;
  /** What `update({ advisor })` merges into, also after the advisor was withdrawn. */
  #advisor: Partial<AdvisorOptions>;

  /** Use `createConversation` or `openConversation`. */
  constructor(options: ConversationOptions, history: History, journal?: { save: Save; saved: number }) {
    const input = { settings: resolveSettings(options), history, saved: journal?.saved };
    this.#options = detach(options, input.settings);
    this.#advisor = { ...this.#options.advisor };
    this.#toolbox = stockToolbox(new Map(), options.tools);
    this.#driver = new Driver(
      { transport: clientTransport(options.client), toolbox: this.#toolbox, save: journal?.save },
      { input, inspect: options.inspect },
      (event) => this.#listeners.emit(event),
    );
  }

  /** What is sent next. The array is the caller's; the messages are frozen. */
  get messages(): Message[] {
    return messagesOf(this.#history.view);
  }

  /** Everything that ever happened, in order, frozen. */
  get transcript(): readonly Entry[] {
    return Object.freeze(slice(this.#history.transcript));
  }

  get state(): ConversationState {
    return stateOf(this.#driver.snapshot);
  }

  get usage(): Usage {
    return this.#history.usage;
  }

  /** The client calls that have no result yet. */
  get toolCalls(): ToolCall[] {
    return unansweredCalls(this.#driver.context).map(({ call }) => call);
  }

  /** Whether the last turn stopped short, or is still running, so that `resume` has work to do. */
  get isUnfinished(): boolean {
    return !isTurnOver(this.#driver.context);
  }

  get #history(): History {
    return this.#driver.context.history;
  }

  /**
   * Runs one turn, after any that is under way. An abort resolves, with status `aborted`. Rejects
   * with a `ConversationError` only if the turn failed; the conversation stays usable either way.
   */
  async send(input: Input, options: SendOptions = {}): Promise<TurnResult> {
    return this.#driver.run({
      kind: "send",
      command: this.#sending(input, options),
      signals: [options.signal],
    });
  }

  /** The same turn as `send`, as its events, of which `turnEnded` is the last. Leaving the loop aborts it. */
  stream(input: Input, options: SendOptions = {}): AsyncIterableIterator<ConversationEvent> {
    const command = this.#sending(input, options);
    return new EventStream((onEvent, signal) =>
      this.#driver.run({ kind: "send", command, onEvent, signals: [options.signal, signal] }),
    );
  }

  /** Goes on with an unfinished turn. A finished one gives its result again, without a request. */
  async resume(options: { signal?: AbortSignal } = {}): Promise<TurnResult> {
    checkRunOptions(options, ["signal"]);
    return this.#driver.run({ command: () => ({ type: "resume" }), signals: [options.signal] });
  }

  /** Answers some or all of `toolCalls`. The turn goes on once all have an answer. */
  async submitToolResults(
    results: readonly ToolAnswer[],
    options: { signal?: AbortSignal } = {},
  ): Promise<TurnResult> {
    checkRunOptions(options, ["signal"]);
    const command = (): Command => ({
      type: "submit",
      results: toResults(results, this.toolCalls),
      isAborted: options.signal?.aborted,
    });
    return this.#driver.run({ kind: "submit", command, signals: [options.signal] });
  }

  /** Listens to one type of event, or to all with `"*"`. Returns the function that stops it. */
  on<Type extends EventType | "*">(type: Type, listener: Listener<Type>): () => void {
    return this.#listeners.add(type, listener);
  }

  /** Bounds hold at once, the rest as soon as no call is open. If it throws, nothing has changed. */
  update(changes: UpdateOptions): void {
    checkKeys("", changes, TURN_KEYS);
    const options = { ...this.#options, ...changes } as ConversationOptions;
    const advisor = { ...this.#advisor, ...changes.advisor };
    if (isRecord(changes.advisor)) {
      // Promoting a fallback takes it out of the chain.
      const fallbacks =
        changes.advisor.fallbacks ?? advisor.fallbacks?.filter((model) => model !== advisor.model);
      options.advisor = Object.assign(advisor, { fallbacks }) as AdvisorOptions;
    }
    if (isRecord(changes.params)) options.params = { ...this.#options.params, ...changes.params };
    const settings = resolveSettings(options);
    this.#options = detach(options, settings);
    this.#advisor = this.#options.advisor || this.#advisor;
    stockToolbox(this.#toolbox, changes.tools);
    this.#driver.tell({ type: "update", settings, resetsAdvisor: "advisor" in changes });
  }

  /**
   * A branch in memory, with the same options and no listeners: from here, or from the end of the
   * first `turns` turns. It inherits the consults and the spend up to that point.
   */
  fork(options: { turns?: number } = {}): Conversation {
    checkKeys("", options, ["turns"]);
    const fork = new Conversation(this.#options, branch(this.#history, options.turns));
    fork.#advisor = this.#advisor;
    return fork;
  }

  #sending(input: Input, options: SendOptions): () => Command {
    checkRunOptions(options, ["signal", "consult"]);
    if (oneOf("consult", options.consult, [true, false]) && !this.#options.advisor) {
      throw invalidOption("consult needs an advisor. Set the advisor option, or leave consult out.");
    }
    const event = sendEvent(input, options);
    return () => event;
  }
}

/** The options as they are now, whatever the caller does to its own objects later. */
function detach(options: ConversationOptions, { system, params, prices }: Settings): ConversationOptions {
  const { advisor, retry, repeatableTools, tools } = options;
  const copies = copy({ advisor: advisor && { ...advisor }, retry: retry && { ...retry }, repeatableTools });
  return Object.assign({}, options, copies, {
    messages: undefined,
    system,
    params,
    prices,
    tools: tools?.slice(),
  });
}

export function checkRunOptions(options: SendOptions, keys: string[]): void {
  checkKeys("", options, keys);
  const { signal } = options;
  demand(
    signal === undefined || typeof signal?.addEventListener === "function",
    "signal",
    "an AbortSignal",
    signal,
  );
}
