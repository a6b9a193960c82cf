/** The vocabulary that the three regions share. */
import { setup } from "xstate";
import { actions } from "./actions.ts";
import type { Context, MachineInput } from "./context.ts";
import { missingEffects } from "./effects.ts";
import type { Emitted, MachineEvent } from "./events.ts";
import { guards } from "./guards.ts";

/** The states of a turn as callers see them. Each is a tag on one or more states of the chart. */
export type TurnState =
  "idle" | "streaming" | "advisorPending" | "resuming" | "runningTools" | "awaitingTools" | "errorFallback";

export const chart = setup({
  types: {} as {
    context: Context;
    events: MachineEvent;
    emitted: Emitted;
    input: MachineInput;
    tags: TurnState;
  },
  actors: missingEffects,
  guards,
  actions,
});
