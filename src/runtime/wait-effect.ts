import { type EventObject, fromCallback } from "xstate";
import type { Effects, WaitInput } from "../../machines/effects.ts";

export const waitEffect: Effects["wait"] = fromCallback<EventObject, WaitInput>(
  ({ input: { minMs, maxMs }, sendBack }) => {
    const timer = setTimeout(
      () => sendBack({ type: "waited", at: Date.now() }),
      minMs + Math.random() * (maxMs - minMs),
    );
    return () => clearTimeout(timer);
  },
);
