/** Runs one turn and shows it. The reply goes to standard output, and all else to standard error. */

import { keptBlocksOf } from "../../history/entries.ts";
import { ConversationError, type Entry, type TurnResult } from "../../index.ts";
import type { Printer } from "../terminal/printer.ts";
import { TurnView } from "../terminal/turn-view.ts";
import { explainError, explainStop } from "./explain.ts";
import type { Keyboard } from "./keyboard.ts";
import type { Session } from "./session.ts";

export interface Desk {
  session: Session;
  keyboard: Keyboard;
  /** Absent if the reply is not to be printed. */
  out?: Printer;
  err: Printer;
}

export type Ending = TurnResult | { status: "failed"; error: ConversationError };

/** Without `input`, it goes on with the unfinished turn. */
export async function takeTurn({ session, keyboard, out, err }: Desk, input?: string): Promise<Ending> {
  const { conversation, budgetUsd } = session;
  const { transcript, usage } = conversation;
  await session.saveChoices();

  const view = new TurnView(err, out?.isLive ? out : undefined);
  const stopShowing = conversation.on("*", (event) => view.show(event));
  const ending = await keyboard
    .interruptible((signal) =>
      input === undefined ? conversation.resume({ signal }) : conversation.send(input, { signal }),
    )
    .catch(failed)
    .finally(() => {
      stopShowing();
      view.settle();
    });

  // A pipe cannot be told to discard, so it gets only what was committed.
  if (out && !out.isLive) printCommitted(out, conversation.transcript.slice(transcript.length));
  const remark = ending.status === "failed" ? undefined : explainStop(ending);
  if (remark) err.line(["yellow", remark]);
  if (ending.status === "failed") err.line(["red", "error: "], explainError(ending.error));
  view.showCost(conversation.usage, usage, budgetUsd);
  return ending;
}

function failed(error: unknown): Ending {
  if (error instanceof ConversationError) return { status: "failed", error };
  throw error;
}

function printCommitted(out: Printer, entries: readonly Entry[]): void {
  for (const entry of entries) {
    if (entry.type !== "response" || entry.role !== "executor") continue;
    for (const block of keptBlocksOf(entry)) {
      if (block.type === "text") out.write(block.text);
      else out.endLine();
    }
    out.endLine();
  }
}
