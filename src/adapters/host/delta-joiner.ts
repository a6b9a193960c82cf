/**
 * Joins the text or thinking deltas that one network read brought. None is delayed past that read, and a
 * process that has fallen behind spends less on each of its framework's steps per delta.
 */
import type { StreamEvent } from "../../protocol/fold.ts";

type DeltaEvent = Extract<StreamEvent, { type: "content_block_delta" }>;

export function joiningDeltas(write: (event: StreamEvent) => void): (event: StreamEvent) => void {
  let unsent: DeltaEvent | undefined;

  function flush(): void {
    const event = unsent;
    unsent = undefined;
    if (event) write(event);
  }

  return (event) => {
    if (event.type !== "content_block_delta") {
      flush();
      write(event);
    } else if (!(unsent && join(unsent.delta, event.delta))) {
      if (unsent) flush();
      else void Promise.resolve().then(flush);
      unsent = event;
    }
  };
}

/** Deltas that follow each other are of one block, since any other event sends what came before it. */
function join(first: DeltaEvent["delta"], next: DeltaEvent["delta"]): boolean {
  if (first.type === "text_delta" && next.type === "text_delta") first.text += next.text;
  else if (first.type === "thinking_delta" && next.type === "thinking_delta") first.thinking += next.thinking;
  else return false;
  return true;
}
