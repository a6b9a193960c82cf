/** The caller's side: it stores a command, sends the workflow its reference, and reads the stored reply. */
import type { Client, WorkflowHandle, WorkflowUpdateHandle } from "@temporalio/client";
import type { TurnResult } from "../../../machines/events.ts";
import { type Input, toUserMessage } from "../../history/input.ts";
import { ConversationError } from "../../protocol/errors.ts";
import { checkKeys, demand, integer, json, oneOf } from "../../runtime/checks.ts";
import { checkRunOptions } from "../../runtime/conversation.ts";
import { NOT_STARTED } from "../../runtime/driver.ts";
import type { SendOptions } from "../../runtime/options.ts";
import { checkId, checkStore, type Store } from "../../runtime/store.ts";
import type { ToolAnswer } from "../../runtime/tool-answers.ts";
import { keyOf } from "../../stores/key.ts";
import {
  ABORT_SIGNAL,
  COMMAND_UPDATE,
  type Receipt,
  STATE_QUERY,
  WORKFLOW_TYPE,
  type WorkflowSettings,
  type WorkflowState,
} from "./contract.ts";
import { type Command, postParcel, readParcel } from "./parcel.ts";
import { loadPeer } from "./peers.ts";

type Workflow = (settings: WorkflowSettings) => Promise<void>;
type Update = WorkflowUpdateHandle<Receipt>;

export interface TemporalConversationOptions extends WorkflowSettings {
  temporal: Client;
  taskQueue: string;
  /** The store that the workers use. */
  store: Store;
  id: string;
}

/** The first three are those of a `Conversation`. Each starts the workflow if it is not running. */
export interface TemporalConversation {
  send(input: Input, options?: SendOptions): Promise<TurnResult>;
  resume(options?: { signal?: AbortSignal }): Promise<TurnResult>;
  submitToolResults(results: readonly ToolAnswer[], options?: { signal?: AbortSignal }): Promise<TurnResult>;
  /** Queries the workflow, which must have been started. */
  state(): Promise<WorkflowState>;
  /** Cancelling it aborts the turn and ends the workflow. The conversation stays in the store. */
  readonly workflow: WorkflowHandle;
}

/** A handle on a conversation that runs on workers. Rejects with `missing_peer` without `@temporalio/client`. */
export async function connectConversation(
  options: TemporalConversationOptions,
): Promise<TemporalConversation> {
  const { WithStartWorkflowOperation } = await loadPeer("@temporalio/client", import("@temporalio/client"));
  checkOptions(options);
  const { temporal, taskQueue, store, id, ...settings } = options;
  const workflowId = `advisor-machine/${keyOf(id)}`;
  const workflow = temporal.workflow.getHandle(workflowId);

  let admitted: Promise<unknown> = Promise.resolve();

  function enqueue(reference: string): Promise<Update> {
    return temporal.workflow.startUpdateWithStart<Workflow, Receipt, [string]>(COMMAND_UPDATE, {
      args: [reference],
      waitForStage: "ACCEPTED",
      startWorkflowOperation: new WithStartWorkflowOperation<Workflow>(WORKFLOW_TYPE, {
        workflowId,
        taskQueue,
        args: [settings],
        workflowIdConflictPolicy: "USE_EXISTING",
      }),
    });
  }

  /** Commands join the workflow's queue in the order in which they were given. */
  function admit(command: Command): Promise<{ reference: string; update: Update }> {
    const admission = admitted.then(async () => {
      const reference = await postParcel(store, id, command);
      return { reference, update: await enqueue(reference) };
    });
    admitted = admission.catch(() => {});
    return admission;
  }

  function receiptOf(update: Update, reference: string, signal: AbortSignal | undefined): Promise<Receipt> {
    return new Promise((resolve, reject) => {
      const abort = (): void => void workflow.signal(ABORT_SIGNAL, reference).catch(reject);
      if (signal?.aborted) abort();
      signal?.addEventListener("abort", abort);
      update
        .result()
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener("abort", abort));
    });
  }

  async function run(command: Command, signal: AbortSignal | undefined): Promise<TurnResult> {
    if (signal?.aborted) return NOT_STARTED;
    let { reference, update } = await admit(command);
    while ((await receiptOf(update, reference, signal)) === "moved") update = await enqueue(reference);
    const reply = (await readParcel(store, reference))?.reply;
    // A parcel that stays behind does no harm, and must not cost the caller a result that was paid for.
    await store.delete(reference).catch(() => {});
    if (!reply) return NOT_STARTED;
    if ("result" in reply) return reply.result;
    throw new ConversationError(reply.error.code, reply.error.message, { status: reply.error.status });
  }

  return {
    workflow,
    state: () => workflow.query<WorkflowState>(STATE_QUERY),

    async send(input, sendOptions = {}) {
      checkRunOptions(sendOptions, ["signal", "consult"]);
      const consult = oneOf("consult", sendOptions.consult, [true, false]);
      return run({ type: "send", input: toUserMessage(input).content as Input, consult }, sendOptions.signal);
    },

    async resume(runOptions = {}) {
      checkRunOptions(runOptions, ["signal"]);
      return run({ type: "resume" }, runOptions.signal);
    },

    async submitToolResults(results, runOptions = {}) {
      checkRunOptions(runOptions, ["signal"]);
      return run({ type: "submit", results: json("results", results ?? []) }, runOptions.signal);
    },
  };
}

function checkOptions(options: TemporalConversationOptions): void {
  const numbers = ["heartbeatTimeoutMs", "maxAttempts", "commandsPerRun"] as const;
  checkKeys("", options, ["temporal", "taskQueue", "store", "id", ...numbers]);
  const { temporal, taskQueue } = options;
  const isClient = typeof temporal?.workflow?.startUpdateWithStart === "function";
  demand(isClient, "temporal", "a Client from @temporalio/client", temporal);
  demand(
    typeof taskQueue === "string" && taskQueue !== "",
    "taskQueue",
    "the name of a task queue",
    taskQueue,
  );
  checkStore(options.store);
  checkId(options.id);
  for (const name of numbers)
    integer(name, options[name], name === "heartbeatTimeoutMs" ? 1000 : 1, 2 ** 31 - 1);
}
