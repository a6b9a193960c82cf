/**
 * One activity runs one command on an ordinary durable conversation. Temporal repeats it when a worker
 * dies or the store fails. Every other failure is the chart's last word, and becomes the reply.
 */
import type { Context } from "@temporalio/activity";
import { ConversationError, type ErrorCode } from "../../protocol/errors.ts";
import { checkKeys, demand } from "../../runtime/checks.ts";
import type { Conversation } from "../../runtime/conversation.ts";
import type { ConversationEvent } from "../../runtime/listeners.ts";
import { openConversation } from "../../runtime/open.ts";
import type { ConversationOptions } from "../../runtime/options.ts";
import { checkStore, type Store } from "../../runtime/store.ts";
import type { ConversationActivities, Progress } from "./contract.ts";
import { carryOut, claimOf } from "./once.ts";
import { addClaim, addReply, type Parcel, type Reply, readParcel } from "./parcel.ts";
import { loadPeer } from "./peers.ts";
import { progressOf, startPulse } from "./pulse.ts";

export interface ActivityOptions {
  /** Shared by every worker and client. */
  store: Store;
  /** The options of a conversation. It is asked for each command, so a change holds from the next one. */
  options(id: string): ConversationOptions | Promise<ConversationOptions>;
  /** Hears the events of the turns that run on this worker. */
  onEvent?(event: ConversationEvent, id: string): unknown;
}

const RETRIED: readonly ErrorCode[] = ["conflict", "store_failed"];
/** Any other message may quote an endpoint or an option, and so a credential. */
const SAFE_TO_STORE: readonly ErrorCode[] = [
  "invalid_input",
  "nothing_to_resume",
  "journal_damaged",
  "journal_too_new",
];

/** The `activities` of a Temporal worker. Rejects with `missing_peer` without `@temporalio/activity`. */
export async function createActivities(setup: ActivityOptions): Promise<ConversationActivities> {
  checkKeys("", setup, ["store", "options", "onEvent"]);
  checkStore(setup.store);
  demand(
    typeof setup.options === "function",
    "options",
    "a function of the conversation's id",
    setup.options,
  );
  const { ApplicationFailure, Context } = await loadPeer(
    "@temporalio/activity",
    import("@temporalio/activity"),
  );

  return {
    async runConversationCommand(reference) {
      const context = Context.current();
      const attempt = new Attempt(setup, context, reference);
      const stop = startPulse(context, reference, () => attempt.progress);
      try {
        if (await attempt.run()) return attempt.progress;
      } finally {
        stop();
      }
      throw ApplicationFailure.nonRetryable(
        `The worker's store does not hold ${reference}. Give clients and workers the same store.`,
      );
    },
  };
}

class Attempt {
  readonly #setup: ActivityOptions;
  readonly #context: Context;
  readonly #reference: string;
  #conversation: Conversation | undefined;

  constructor(setup: ActivityOptions, context: Context, reference: string) {
    this.#setup = setup;
    this.#context = context;
    this.#reference = reference;
  }

  get progress(): Progress | null {
    return this.#conversation ? progressOf(this.#conversation) : null;
  }

  /** Resolves once the parcel holds a reply, or with false if there is no parcel. */
  async run(): Promise<boolean> {
    const { store } = this.#setup;
    const parcel = await readParcel(store, this.#reference);
    if (!parcel || parcel.reply) return parcel !== undefined;
    const reply = await this.#answer(parcel).catch((error: unknown) => this.#replyTo(error));
    if (reply) await addReply(store, this.#reference, parcel, reply);
    return true;
  }

  async #answer(parcel: Parcel): Promise<Reply | undefined> {
    const { store, options, onEvent } = this.#setup;
    const { id, command } = parcel;
    const conversation = await openConversation({ ...(await options(id)), store, id });
    this.#conversation = conversation;
    if (onEvent) conversation.on("*", (event) => onEvent(event, id));

    if (parcel.claim) {
      // An attempt that stalled may have been overtaken, and have opened a turn that is not its own.
      const latest = await readParcel(store, this.#reference);
      if (!latest || latest.reply) return undefined;
    } else {
      const claim = claimOf(conversation);
      await addClaim(store, this.#reference, claim);
      parcel.claim = claim;
    }

    const { cancellationSignal } = this.#context;
    const result = await carryOut(conversation, command, parcel.claim, cancellationSignal);
    // A worker that shuts down or has timed out stops too, but the turn goes on elsewhere.
    if (result.status === "aborted" && !this.#context.cancellationDetails?.cancelRequested)
      throw new Error("The worker gave up the turn.");
    return { result };
  }

  #replyTo(error: unknown): Reply {
    if (!(error instanceof ConversationError) || RETRIED.includes(error.code)) throw error;
    const { code, status } = error;
    this.#context.log.error(error.message, { code });
    const message = SAFE_TO_STORE.includes(code)
      ? error.message
      : `The turn failed with ${code}. The worker's log has the details.`;
    return { error: { code, message, status } };
  }
}
