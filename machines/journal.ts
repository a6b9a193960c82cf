/** The journal, beside the turn. It saves one record at a time, and a failed save stops the turn. */
import { raise } from "xstate";
import { slice } from "../src/history/log.ts";
import type { Journal } from "./context.ts";
import { chart } from "./setup.ts";

export const journal = chart.createStateConfig({
  initial: "resting",
  states: {
    resting: { always: { guard: "isSaveDue", target: "saving" } },
    saving: {
      invoke: {
        src: "save",
        input: ({ context }) => {
          const { saved, due } = context.journal as Journal;
          return { entries: slice(context.history.transcript, saved, due), length: due };
        },
      },
      on: {
        saved: { actions: "recordSave", target: "resting" },
        "save.failed": {
          actions: ["recordSaveError", raise(({ event }) => ({ type: "abort", error: event.error }))],
          target: "resting",
        },
      },
    },
  },
});
