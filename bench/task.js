/** The coding task that every contender is given. */
export const EXECUTOR = "claude-sonnet-5-5";
export const ADVISOR = "claude-opus-5-5";
export const MAX_TOKENS = 32_000;
export const ADVISOR_BETA = "advisor-tool-2026-03-01";
export const ADVISOR_TOOL = { type: "advisor_20260301", name: "advisor", model: ADVISOR };
export const PROMPT = "Add graceful shutdown to the worker pool.";
export const WARM_UP = "Warm up.";

const SENTENCE = "The pool drains its queue, waits for each worker and then closes the channel. ";
const CODE = '\tif err := pool.Submit(ctx, job); err != nil {\n\t\tlog.Printf("job %d: %v", id, err)\n\t}\n';

const fill = (text, length) => text.repeat(Math.ceil(length / text.length)).slice(0, length);
export const prose = (length) => fill(SENTENCE, length);
export const code = (length) => fill(CODE, length);

export const SYSTEM = prose(6000);

export const FILE_TOOL = {
  name: "file",
  description: "Reads a file, or writes it if content is given.",
  input_schema: {
    type: "object",
    properties: { path: { type: "string" }, content: { type: "string" } },
    required: ["path"],
  },
};

/** Each call returns a string of its own, as a read from disk would. */
export function fileReader(bytes) {
  const file = Buffer.from(code(bytes));
  return (path) => {
    file.write(`// ${path}\n`);
    return file.toString();
  };
}
