import { callTool, consult, say, think } from "advisor-machine/testing";
import { WARM_UP_LOAD } from "./loads.js";
import { code, prose, WARM_UP } from "./task.js";

export const STEP_TEXT = prose(80);

/** The simulator's script for a load. */
export function scriptOf(measured) {
  return ({ turn, step, userText }) => {
    const load = userText === WARM_UP ? WARM_UP_LOAD : measured;
    const steps = [think(prose(160))];
    if (load.consults(turn, step)) steps.push(consult(`Advice ${turn}.${step}: ${prose(2000)}`));
    if (step >= load.steps) return [...steps, say(prose(load.answerLength))];
    const input = { path: `pool/file-${turn}-${step}.go` };
    if (load.inputBytes) input.content = code(load.inputBytes);
    return [...steps, say(STEP_TEXT), callTool("file", input)];
  };
}

/** What a contender must have seen once it has run the load. */
export function expectationOf(load) {
  const turns = load.conversations * load.turns;
  return {
    textLength: turns * (load.steps * STEP_TEXT.length + load.answerLength),
    toolCalls: turns * load.steps,
    inputLength: turns * load.steps * load.inputBytes,
  };
}
