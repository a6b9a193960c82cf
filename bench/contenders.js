const adapted = (module, title) => ({
  [`${module}+adapter`]: {
    title: `${title}, with its adapter`,
    module,
    options: { adapted: true },
    lacksThreads: true,
  },
});

/** Each module exports `connect(url, options)`, which gives a function that holds one conversation. */
export const CONTENDERS = {
  send: { title: "advisor-machine, `send`", module: "ours" },
  stream: { title: "advisor-machine, `stream`", module: "ours", options: { stream: true } },
  // Three times the transcript of the longest load.
  bounded: { title: "advisor-machine, `send`, with the heap limited to 100 MB", module: "ours", heapMb: 100 },
  waiting: {
    title: "advisor-machine, `send`, with a tool that waits 5 ms",
    module: "ours",
    options: { toolMs: 5 },
  },
  "send+middleware": {
    title: "advisor-machine, `send`, with middleware",
    module: "ours",
    options: { watcher: "middleware" },
  },
  "send+tracer": {
    title: "advisor-machine, `send`, with a tracer",
    module: "ours",
    options: { watcher: "tracer" },
  },
  runner: { title: "SDK tool runner", module: "runner" },
  "runner+tracer": {
    title: "SDK tool runner, with a tracer",
    module: "runner",
    options: { watcher: "tracer" },
  },
  "ai-sdk": { title: "Vercel AI SDK", module: "ai-sdk", lacksThreads: true },
  langchain: { title: "LangChain", module: "langchain", lacksThreads: true },
  ...adapted("runner", "SDK tool runner"),
  ...adapted("ai-sdk", "Vercel AI SDK"),
  ...adapted("langchain", "LangChain"),
  floor: { title: "`fetch` and `JSON.parse`", module: "floor" },
  "floor+client": {
    title: "The same through the SDK's client",
    module: "floor",
    options: { viaClient: true },
  },
  "per-turn": {
    title: "advisor-machine, with `maxCallsPerTurn: 1`",
    module: "ours",
    options: { maxCallsPerTurn: 1 },
  },
  tuned: {
    title: "SDK tool runner, with `cache_control` and advisor `max_tokens` 2048",
    module: "runner",
    options: { tuned: true },
  },
};
