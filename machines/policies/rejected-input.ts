/** Input that the API has never accepted must not poison later turns. Nothing else is ever blamed. */
import { toToolResult } from "../../src/history/input.ts";
import { messagesOf } from "../../src/history/view.ts";
import { type Block, blocksOf, type Message } from "../../src/protocol/blocks.ts";
import type { Failure } from "../../src/protocol/failures.ts";
import { measure } from "../../src/protocol/json.ts";
import type { Step } from "../step.ts";
import { CONTEXT_ADVICE } from "./retries.ts";
import { isContinuation, loseThread } from "./threads.ts";
import { failTurn } from "./turns.ts";

/** New input is oversized if it makes up this much of the prompt. Below it, the conversation is simply full. */
const OVERSIZED_SHARE = 0.25;

interface Suspect {
  message: number;
  index: number;
  block: Block;
  size: number;
}

export function rejectInput(step: Step, failure: Failure): void {
  const { system, tools, addsMessages } = step.settings;
  // A host would send the same input again, so it must hear of the refusal.
  if (!addsMessages) return;
  const messages = messagesOf(step.history.view);
  const { accepted, turn } = step.history;
  const suspects = messages.slice(accepted).flatMap((row, place) =>
    row.role === "user"
      ? blocksOf(row).map((block, index) => ({
          message: accepted + place,
          index,
          block,
          size: measure(block).size,
        }))
      : [],
  );
  const path = /messages\.(\d+)(?:\.content\.(\d+))?/.exec(failure.message);
  // Nobody says what the indices of a continued thread count, so the whole history is sent to find out.
  if (path && isContinuation(step.context)) {
    loseThread(step);
    return;
  }

  const isFull =
    failure.complaint === "too_large" &&
    sum(suspects) < measure([system, tools, messages]).size * OVERSIZED_SHARE;
  let blamed: Suspect[] = [];
  if (isFull)
    blamed = suspects.filter(({ message, block }) => message === turn.start && block.type !== "tool_result");
  else if (failure.complaint === "too_large") blamed = suspects;
  else if (path) blamed = pointedAt(messages, suspects, Number(path[1]), path[2]);
  else if (failure.complaint === "media") blamed = suspects.filter(({ block }) => holdsMedia(block));

  const culprit = blamed.toSorted((a, b) => b.size - a.size)[0];
  if (!culprit) return;
  const { message, index, block } = culprit;
  if (block.type === "tool_result") {
    const call = { id: block.tool_use_id, toolset_name: block.toolset_name };
    const replacement = toToolResult(
      call,
      REJECTED[failure.complaint === "too_large" ? "size" : "form"],
      true,
    );
    if (block.content !== replacement.content)
      step.edit("rejected_input", [{ message, block: index, replacement }]);
  } else if (message >= turn.start) {
    step.hide("rejected_input", (_, position) => position >= Math.max(turn.start, accepted), accepted);
    const advice = isFull ? CONTEXT_ADVICE : "The message was left out of the conversation; send another.";
    failTurn(
      step,
      {
        code: isFull ? "context_overflow" : "input_rejected",
        message: `${failure.message} ${advice}`,
        failure,
      },
      true,
    );
  } else {
    step.hide("rejected_input", (_, position) => position === message, message);
  }
  // A replay that found the culprit was no fault of the thread. Alone, this change would pass for a cure.
  if (step.hasChanged) step.set({ threadsLost: 0 });
}

const REJECTED = {
  size: "Error: the tool ran, but its output is too large for the context. Ask for less at a time.",
  form: "Error: the tool ran, but the API does not accept its output.",
};

function sum(suspects: readonly Suspect[]): number {
  return suspects.reduce((total, { size }) => total + size, 0);
}

function holdsMedia(block: { type: string; content?: unknown }): boolean {
  return (
    /^(image|document)$/.test(block.type) || (Array.isArray(block.content) && block.content.some(holdsMedia))
  );
}

/** An error's indices count messages after neighbours of one role are merged. */
function pointedAt(
  messages: readonly Message[],
  suspects: Suspect[],
  group: number,
  block: string | undefined,
): Suspect[] {
  const starts = new Map<number, number>();
  let merged = -1;
  let length = 0;
  messages.forEach((message, position) => {
    if (message.role !== messages[position - 1]?.role) merged += 1;
    if (merged !== group) return;
    starts.set(position, length);
    length += blocksOf(message).length;
  });
  return suspects.filter(({ message, index }) => {
    const start = starts.get(message);
    return start !== undefined && (block === undefined || start + index === Number(block));
  });
}
