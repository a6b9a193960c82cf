/**
 * Takes in a history that is mostly one taken in before, as when a framework sends all of its messages
 * at each step. The result is that of a full repair and a copy, for a fraction of the work.
 */
import { blocksOf, isServerCall, isServerResult, type Message, pairId } from "../protocol/blocks.ts";
import { copy, isSame } from "../protocol/json.ts";
import { isSound, type Repair, repair } from "./repair.ts";

/** Stands in for the part that is not checked again. */
const OPENING: Message = { role: "user", content: "…" };

/** `known` is an earlier result. A message that is the same as there is that object, frozen and serialized already. */
export function regrow(given: readonly Message[], known: readonly Message[]): Repair {
  let same = 0;
  while (same < known.length && isSame(given[same], known[same])) same += 1;
  if (staysSound(given, same))
    return { messages: [...known.slice(0, same), ...copy(given.slice(same))], changes: [] };
  const { messages, changes } = repair(given, true);
  const kept = (message: Message, index: number): Message =>
    isSame(message, known[index]) ? (known[index] as Message) : copy(message);
  return { messages: messages.map(kept), changes };
}

/** Only ids and pending server calls reach across the start of a response, so all else is checked from there. */
function staysSound(messages: readonly Message[], same: number): boolean {
  let cut = same - 1;
  while (cut > 0 && !(messages[cut]?.role === "assistant" && messages[cut - 1]?.role === "user")) cut -= 1;
  if (cut <= 0) return false;
  const tail = messages.slice(cut);
  if (!isSound([OPENING, ...tail])) return false;
  const ids = new Set(tail.flatMap(blocksOf).map(pairId));
  ids.delete(undefined);
  let pending = 0;
  for (const message of messages.slice(0, cut)) {
    for (const block of blocksOf(message)) {
      if (ids.has(pairId(block))) return false;
      pending += Number(isServerCall(block)) - Number(isServerResult(block));
    }
  }
  return pending === 0;
}
