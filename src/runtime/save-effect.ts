import { type EventObject, fromCallback } from "xstate";
import type { Effects, SaveInput } from "../../machines/effects.ts";
import type { TurnError } from "../../machines/events.ts";
import type { Entry } from "../history/entries.ts";
import { ConversationError, messageOf } from "../protocol/errors.ts";
import { causedBy } from "./transport.ts";

/** Stores the entries as one record, all or none, and resolves once they are durable. */
export type Save = (entries: readonly Entry[]) => Promise<void>;

export function saveEffect(wiringOf: (system: object) => { save?: Save }): Effects["save"] {
  return fromCallback<EventObject, SaveInput>(({ input: { entries, length }, sendBack, system }) => {
    const save = wiringOf(system).save as Save;
    save(entries).then(
      () => sendBack({ type: "saved", length, at: Date.now() }),
      (thrown: unknown) => {
        const error: TurnError =
          thrown instanceof ConversationError
            ? { code: thrown.code, message: thrown.message }
            : {
                code: "store_failed",
                message: `The store failed, so the turn stopped: ${messageOf(thrown)}. Call resume() once it works.`,
              };
        sendBack({ type: "save.failed", error: causedBy(thrown, error), at: Date.now() });
      },
    );
  });
}
