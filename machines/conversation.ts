import type { SnapshotFrom } from "xstate";
import { advisor } from "./advisor.ts";
import { initialContext } from "./context.ts";
import { journal } from "./journal.ts";
import type { Standing } from "./policies/advisor-choice.ts";
import { chart, type TurnState } from "./setup.ts";
import { turn } from "./turn.ts";

/** The whole conversation. It does no I/O: supply its `Effects` with `provide`. */
export const conversationMachine = chart.createMachine({
  id: "conversation",
  type: "parallel",
  context: ({ input }) => initialContext(input),
  invoke: [
    { id: "request", src: "request" },
    { id: "tools", src: "tools" },
  ],
  on: {
    update: { actions: "stageUpdate" },
    "tool.returned": { actions: "recordEvent" },
  },
  states: { turn, advisor, journal },
});

/** The same without the journal, which has nothing to do where there is no store, yet slows each transition. */
export const unsavedMachine = chart.createMachine({
  ...conversationMachine.config,
  states: { turn, advisor },
} as never) as unknown as ConversationMachine;

export type ConversationMachine = typeof conversationMachine;
export type ConversationSnapshot = SnapshotFrom<ConversationMachine>;

export interface ConversationState {
  turn: TurnState;
  advisor: Standing;
}

export function stateOf({ tags, value }: ConversationSnapshot): ConversationState {
  return { turn: [...tags][0] as TurnState, advisor: (value as { advisor: Standing }).advisor };
}
