/** A framework's agent loop, as the scenarios drive it. It keeps its history in the framework's own way. */
export interface Loop {
  /** One turn. Rejects if the framework reports an error or an abort. */
  send(text: string, signal?: AbortSignal): Promise<string>;
  /** The price of all the usage that the framework has reported. */
  costUsd(): number;
}

export interface Setup {
  /** Without the adapter, the framework declares the advisor in its own way. */
  adapted: boolean;
  fetch: typeof fetch;
  baseURL: string;
  model: string;
  advisor: { model: string; maxCalls?: number };
  /** The body of the `read` tool. */
  read(input: unknown): string;
  /** Starts from a stored turn that has half an emoji in its question and ends in an unanswered advisor call. */
  broken?: boolean;
  /** More options for the adapter. */
  options?: object;
}

export type OpenLoop = (setup: Setup) => Loop;

export const BROKEN_QUESTION = "Plan it \ud83d";
export const BROKEN_CALL = { type: "server_tool_use", id: "srvtoolu_lost", name: "advisor", input: {} };
export const BROKEN_MESSAGES = [
  { role: "user", content: BROKEN_QUESTION },
  { role: "assistant", content: [{ type: "text", text: "Let me ask." }, BROKEN_CALL] },
];

export function adapterOptions({ advisor, options }: Setup) {
  return { advisor, retry: { baseDelayMs: 0 }, ...options };
}

/** The nearest that the API itself has to a cap is `max_uses`. */
export function advisorTool({ advisor }: Setup) {
  return { type: "advisor_20260301", name: "advisor", model: advisor.model, max_uses: advisor.maxCalls };
}

export const ADVISOR_BETA = "advisor-tool-2026-03-01";

export function stored<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}
