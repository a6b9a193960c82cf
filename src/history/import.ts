import { ADVISOR_NAME, blocksOf, isAdvice, isToolCall, type Message, pairId } from "../protocol/blocks.ts";
import { copyJson } from "../protocol/json.ts";
import type { Fact } from "./entries.ts";
import { type Repair, repair } from "./repair.ts";

/** The entry that starts a conversation from earlier messages: repaired, copied, and with their consults counted. */
export function importMessages(
  given: readonly Message[],
  { messages, changes } = repairedCopy(given),
): Extract<Fact, { type: "import" }> {
  const clientConsults = new Set<string>();
  let calls = 0;
  let turnCalls = 0;
  for (const message of messages) {
    for (const block of blocksOf(message)) {
      if (isToolCall(block) && block.name === ADVISOR_NAME) clientConsults.add(block.id);
      const isResult = block.type === "tool_result";
      if (isResult ? clientConsults.has(block.tool_use_id) && !block.is_error : isAdvice(block)) {
        calls += 1;
        turnCalls += 1;
      } else if (message.role === "user" && !isResult) {
        turnCalls = 0;
      }
    }
  }
  // Advice that the repair had to drop was paid for all the same.
  if (changes.length > 0) calls += Math.max(0, adviceIn(given) - adviceIn(messages));
  return { type: "import", messages, changes, calls, turnCalls };
}

function repairedCopy(given: readonly Message[]): Repair {
  const { messages, changes } = repair(given, true);
  return { messages: copyJson(messages), changes };
}

/** By id, so that a response that was stored twice counts once. */
function adviceIn(messages: readonly Message[]): number {
  return new Set(messages.flatMap(blocksOf).filter(isAdvice).map(pairId)).size;
}
