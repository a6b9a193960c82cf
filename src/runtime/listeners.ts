import type { Emitted } from "../../machines/events.ts";
import { invalidOption } from "./checks.ts";
import type { Delta } from "./request-effect.ts";

export type ConversationEvent =
  | Delta
  | Exclude<Emitted, { type: "turnFailed" | "commandRejected" }>
  /** A listener threw or rejected. The conversation is unharmed. */
  | { type: "listenerError"; error: unknown };

export type EventType = ConversationEvent["type"];

export type Listener<Type extends EventType | "*"> = (
  event: Type extends "*" ? ConversationEvent : Extract<ConversationEvent, { type: Type }>,
) => unknown;

const TYPES = [
  "*",
  "text",
  "thinking",
  "consultStarted",
  "consultFinished",
  "toolStarted",
  "toolFinished",
  "resume",
  "discard",
  "retry",
  "repair",
  "fallback",
  "mode",
  "cap",
  "usage",
  "turnEnded",
  "listenerError",
];

export class Listeners {
  /** Lists are replaced, never changed, so a listener may subscribe or leave while it is being called. */
  readonly #byType = new Map<string, readonly Listener<"*">[]>();

  add<Type extends EventType | "*">(type: Type, listener: Listener<Type>): () => void {
    if (!TYPES.includes(type))
      throw invalidOption(`There is no event ${type}. The events are ${TYPES.join(", ")}.`);
    if (typeof listener !== "function") throw invalidOption(`The listener for ${type} must be a function.`);
    const added = listener as unknown as Listener<"*">;
    this.#byType.set(type, [...(this.#byType.get(type) ?? []), added]);
    return () => {
      this.#byType.set(type, this.#byType.get(type)?.filter((other) => other !== added) ?? []);
    };
  }

  emit(event: ConversationEvent): void {
    this.#call(this.#byType.get(event.type), event);
    this.#call(this.#byType.get("*"), event);
  }

  #call(listeners: readonly Listener<"*">[] | undefined, event: ConversationEvent): void {
    if (!listeners) return;
    for (const listener of listeners) {
      try {
        const returned = listener(event);
        if (returned instanceof Promise) returned.catch((error: unknown) => this.#report(error, event));
      } catch (error) {
        this.#report(error, event);
      }
    }
  }

  #report(error: unknown, { type }: ConversationEvent): void {
    if (type !== "listenerError" && this.#byType.get("listenerError")?.length)
      this.emit({ type: "listenerError", error });
    else console.error(`advisor-machine: a listener for "${type}" threw.`, error);
  }
}
