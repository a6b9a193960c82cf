/** The advisor, beside the turn. It changes model only on `review`, which comes before each decision of the turn. */
import { chart } from "./setup.ts";

export const advisor = chart.createStateConfig({
  initial: "choosing",
  states: {
    choosing: {
      always: [
        { guard: { type: "stands", params: "off" }, target: "off" },
        { guard: { type: "stands", params: "capReached" }, target: "capReached" },
        { guard: { type: "stands", params: "fallback" }, target: "fallback" },
        { target: "available" },
      ],
    },
    available: {
      always: { guard: { type: "hasLeft", params: "available" }, target: "choosing" },
      on: { review: { guard: "mustMoveOn", actions: "moveOn" } },
    },
    fallback: {
      always: { guard: { type: "hasLeft", params: "fallback" }, target: "choosing" },
      on: {
        review: [
          { guard: "mustMoveOn", actions: "moveOn" },
          { guard: "hasCooledDown", actions: "comeBack" },
        ],
      },
    },
    capReached: {
      on: { review: { guard: "isCapNews", actions: "reportCap" } },
      always: { guard: { type: "hasLeft", params: "capReached" }, target: "choosing" },
    },
    off: {
      always: { guard: { type: "hasLeft", params: "off" }, target: "choosing" },
    },
  },
});
