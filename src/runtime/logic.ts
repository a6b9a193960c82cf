/** The chart with its effects, for the conversation object and for other people's XState applications. */
import type { MachineInput } from "../../machines/context.ts";
import { type ConversationMachine, conversationMachine } from "../../machines/conversation.ts";
import type { EventOf } from "../../machines/events.ts";
import { EMPTY_HISTORY, replay } from "../history/append.ts";
import type { History } from "../history/history.ts";
import { importMessages } from "../history/import.ts";
import { type Input, toUserMessage } from "../history/input.ts";
import type { Message } from "../protocol/blocks.ts";
import { checkKeys, demand } from "./checks.ts";
import type { ConversationOptions } from "./options.ts";
import { type RequestHooks, requestEffect } from "./request-effect.ts";
import { type Save, saveEffect } from "./save-effect.ts";
import { resolveSettings, TURN_KEYS } from "./settings.ts";
import { stockToolbox, type Toolbox, toolsEffect } from "./tools-effect.ts";
import { clientTransport, isClient, type Transport } from "./transport.ts";
import { waitEffect } from "./wait-effect.ts";

export interface Wiring extends RequestHooks {
  transport: Transport;
  toolbox: Toolbox;
  save?: Save;
}

/** `wiringOf` finds a conversation's wiring from its actor system, so that one machine can serve many. */
export function provideEffects(
  wiringOf: (system: object) => Wiring,
  machine = conversationMachine,
): ConversationMachine {
  return machine.provide({
    actors: {
      request: requestEffect(wiringOf),
      tools: toolsEffect(wiringOf),
      wait: waitEffect,
      save: saveEffect(wiringOf),
    },
  });
}

export function checkOptions(options: ConversationOptions, otherKeys: readonly string[]): void {
  checkKeys("", options, ["client", "messages", ...TURN_KEYS, ...otherKeys]);
  const { inspect } = options;
  demand(inspect === undefined || inspect instanceof Object, "inspect", "a function or an observer", inspect);
  demand(isClient(options.client), "client", "an SDK client, such as new Anthropic()", options.client);
}

export function startingHistory(messages: readonly Message[] | undefined): History {
  if (messages === undefined) return EMPTY_HISTORY;
  const imported = importMessages(messages);
  return replay(
    imported.messages.length + imported.changes.length > 0 ? [{ ...imported, at: Date.now() }] : [],
  );
}

/** The conversation as actor logic and its input, to be spawned or invoked in an XState application. */
export function conversationLogic(
  options: Omit<ConversationOptions, "inspect"> & Pick<RequestHooks, "onDelta">,
): {
  logic: ConversationMachine;
  input: MachineInput;
} {
  checkOptions(options, ["onDelta"]);
  const input = { settings: resolveSettings(options), history: startingHistory(options.messages) };
  const toolbox = stockToolbox(new Map(), options.tools);
  const wiring = { transport: clientTransport(options.client), toolbox, onDelta: options.onDelta };
  return { logic: provideEffects(() => wiring), input };
}

/** The event that starts a turn. The input is checked and copied. */
export function sendEvent(input: Input, options?: { consult?: boolean }): EventOf<"send"> {
  return { type: "send", message: toUserMessage(input), consult: options?.consult === true, at: Date.now() };
}
