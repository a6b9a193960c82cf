/**
 * The workflow is a queue of references to stored commands, which it hands to an activity one at a time.
 * It decides nothing about a turn: the statechart runs inside the activity.
 */
import {
  ActivityCancellationType,
  allHandlersFinished,
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  defineUpdate,
  isCancellation,
  proxyActivities,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import {
  ABORT_SIGNAL,
  COMMAND_UPDATE,
  type ConversationActivities,
  type Handover,
  PROGRESS_SIGNAL,
  type Progress,
  type Receipt,
  STATE_QUERY,
  type WorkflowSettings,
  type WorkflowState,
} from "./contract.ts";

interface Waiting {
  reference: string;
  /** Set once the command is under way. */
  scope?: CancellationScope;
  receipt?: Receipt;
  failure?: unknown;
}

/** Runs until it is cancelled, which aborts the turn under way and drops the commands behind it. */
export async function conversationWorkflow(
  settings: WorkflowSettings = {},
  handover: Handover = { references: [], progress: null },
): Promise<void> {
  const { heartbeatTimeoutMs = 30_000, maxAttempts = 10, commandsPerRun = 100 } = settings;
  const { runConversationCommand } = proxyActivities<ConversationActivities>({
    // The chart bounds a turn, and the heartbeat finds a dead worker.
    startToCloseTimeout: "365 days",
    heartbeatTimeout: heartbeatTimeoutMs,
    retry: { maximumAttempts: maxAttempts, maximumInterval: "1 minute" },
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
  const queue: Waiting[] = handover.references.map((reference) => ({ reference }));
  const known = new Map(queue.map((command) => [command.reference, command]));
  let { progress } = handover;
  /** Set once this run starts no more commands: what those that still wait are told. */
  let parting: Receipt | undefined;

  function commandFor(reference: string): Waiting {
    const command = known.get(reference) ?? { reference };
    if (!known.has(reference)) queue.push(command);
    known.set(reference, command);
    return command;
  }

  setHandler(defineUpdate<Receipt, [string]>(COMMAND_UPDATE), async (reference) => {
    const command = commandFor(reference);
    await CancellationScope.nonCancellable(() => condition(() => Boolean(command.receipt ?? parting)));
    if (command.failure) throw command.failure;
    return (command.receipt ?? parting) as Receipt;
  });
  setHandler(defineSignal<[string]>(ABORT_SIGNAL), (reference) => {
    const command = commandFor(reference);
    if (command.receipt) return;
    if (command.scope) return command.scope.cancel();
    command.receipt = "aborted";
    queue.splice(queue.indexOf(command), 1);
  });
  setHandler(defineSignal<[string, Progress]>(PROGRESS_SIGNAL), (reference, reported) => {
    if (queue[0]?.reference === reference) progress = reported;
  });
  setHandler(defineQuery<WorkflowState>(STATE_QUERY), () => ({ pending: queue.length, progress }));

  async function run(command: Waiting): Promise<void> {
    command.scope = new CancellationScope();
    try {
      progress = (await command.scope.run(() => runConversationCommand(command.reference))) ?? progress;
      command.receipt = "done";
    } catch (error) {
      if (!isCancellation(error)) command.failure = error;
      command.receipt = "aborted";
      progress &&= { ...progress, turn: "idle" };
    }
    queue.shift();
  }

  async function part(receipt: Receipt): Promise<void> {
    parting = receipt;
    await CancellationScope.nonCancellable(() => condition(allHandlersFinished));
  }

  const root = CancellationScope.current();
  try {
    for (let count = 0; count < commandsPerRun && !workflowInfo().continueAsNewSuggested; count++) {
      while (!queue[0]) await condition(() => queue.length > 0);
      await run(queue[0]);
      if (root.consideredCancelled) await root.cancelRequested;
    }
  } catch (cancellation) {
    queue.length = 0;
    await part("aborted");
    throw cancellation;
  }
  await part("moved");
  const references = queue.map(({ reference }) => reference);
  await continueAsNew<typeof conversationWorkflow>(settings, { references, progress });
}
