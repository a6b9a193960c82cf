/** The advisor, beside the turn. It changes model only on `review`, which the turn raises between requests. */
import { chart } from "./setup.ts";

export const advisor = chart.createStateConfig({
  initial: "available",
  states: {
    choosing: {
      always: [
        { guard: { type: "stands", params: "off" }, target: "off" },
        { guard: { type: "stands", params: "capReached" }, target: "capReached" },
        { guard: { type: "stands", params: "fallback" }, target: "fallback" },
        { target: "available" },
      ],
    },
    available: { always: { guard: { type: "hasLeft", params: "available" }, target: "choosing" } },
    fallback: { always: { guard: { type: "hasLeft", params: "fallback" }, target: "choosing" } },
    capReached: { always: { guard: { type: "hasLeft", params: "capReached" }, target: "choosing" } },
    off: { always: { guard: { type: "hasLeft", params: "off" }, target: "choosing" } },
  },
  on: {
    review: [
      { guard: "isCapNews", actions: "reportCap" },
      { guard: "mustMoveOn", actions: "moveOn" },
      { guard: "hasCooledDown", actions: "comeBack" },
    ],
  },
});
