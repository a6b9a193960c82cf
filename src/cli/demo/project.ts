/** A tiny project in memory, and the tools with which the executor works on it. */
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import type { Tool } from "../../index.ts";

const POOL = `export class Pool {
  #queue = [];
  #running = new Set();

  constructor(size) {
    this.size = size;
  }

  submit(job) {
    this.#queue.push(job);
    this.#fill();
  }

  #fill() {
    while (this.#running.size < this.size && this.#queue.length > 0) {
      const run = this.#queue.shift()().finally(() => {
        this.#running.delete(run);
        this.#fill();
      });
      this.#running.add(run);
    }
  }
}
`;

const STRING = { type: "string" } as const;

export function projectTools(): Tool[] {
  const files = new Map([["pool.js", POOL]]);
  const read = (path: string): string => {
    const text = files.get(path);
    if (text === undefined) throw new Error(`There is no ${path}. The project has only pool.js.`);
    return text;
  };
  return [
    betaTool({
      name: "read_file",
      description: "Read a file of the project.",
      inputSchema: { type: "object", properties: { path: STRING }, required: ["path"] },
      run: ({ path }) => read(path),
    }),
    betaTool({
      name: "edit_file",
      description:
        "Replace the first occurrence of some text in a file of the project. Returns the new file.",
      inputSchema: {
        type: "object",
        properties: { path: STRING, find: STRING, replace: STRING },
        required: ["path", "find", "replace"],
      },
      run: ({ path, find, replace }) => {
        const text = read(path);
        if (!text.includes(find)) throw new Error(`${path} does not contain that text.`);
        const edited = text.replace(find, () => replace);
        files.set(path, edited);
        return edited;
      },
    }),
  ];
}
