/** A conversation is one turn: `steps` tool calls, each with a thought and a sentence, then a consult and an answer. */
export const LOADS = {
  short: { conversations: 20, steps: 3, eventDelayMs: 0 },
  paced: { conversations: 10, steps: 3, eventDelayMs: 2 },
  long: { conversations: 1, steps: 40, eventDelayMs: 0 },
};

export const EXECUTOR = "claude-sonnet-5-5";
export const ADVISOR = "claude-opus-5-5";

const SENTENCE = "The pool drains its queue, waits for each worker and then closes the channel. ";
export const prose = (length) => SENTENCE.repeat(Math.ceil(length / SENTENCE.length)).slice(0, length);

/** The simulator sends 16 characters in a delta, so the answer is 200 of them. */
export const LENGTHS = { system: 6000, thought: 160, sentence: 80, result: 4096, advice: 2000, answer: 3200 };
