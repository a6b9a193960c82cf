/**
 * What the server plays. A turn is `steps` tool calls, each with a thought and a sentence, and then an answer.
 * Timed loads consult in the answer alone, because LangChain cannot send advice back.
 */
const DELTA = 16;

const turn = {
  conversations: 1,
  turns: 1,
  steps: 0,
  resultBytes: 8192,
  inputBytes: 0,
  answerLength: 200 * DELTA,
  eventDelayMs: 0,
  thread: false,
};
const load = (title, fields) => ({
  ...turn,
  consults: (_, step) => step === (fields.steps ?? 0),
  title,
  ...fields,
});

export const LOADS = {
  stream: load("One stream of 50,000 deltas", { answerLength: 50_000 * DELTA }),
  loop: load("A tool loop of 300 steps with 8 KB results", { steps: 300 }),
  threaded: load("The same loop over a thread", { steps: 300, thread: true }),
  concurrent: load("300 conversations at once, of 3 steps and an answer of 200 deltas", {
    conversations: 300,
    steps: 3,
  }),
  paced: load("20 streams of 100 deltas, one every 10 ms", {
    conversations: 20,
    answerLength: 100 * DELTA,
    eventDelayMs: 10,
  }),
  input: load("One tool input of 200 KB", { steps: 1, inputBytes: 200 * 1024 }),
  scaling: load("A threaded loop of 3,000 steps", { steps: 3000, thread: true }),
  bill: load("40 steps with 4 KB results and 3 consults", {
    steps: 40,
    resultBytes: 4096,
    consults: (_, step) => [2, 20, 40].includes(step),
  }),
  cap: load("Ten turns of 4 steps, every other one asking for a consult, under a cap of 3", {
    turns: 10,
    steps: 4,
    resultBytes: 4096,
    cap: 3,
    consults: (turn, step) => turn % 2 === 1 && step === 1,
  }),
};

/** Run before each timed load, so that no contender is charged for loading code. */
export const WARM_UP_LOAD = load("Warm-up", { steps: 1, answerLength: 4 * DELTA });
