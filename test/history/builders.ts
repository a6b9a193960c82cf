/** Messages in brief: `U` and `A` are messages, `call` and `advice` a server pair, `use` and `answer` a client pair. */
import { findViolation } from "advisor-machine/testing";

const message =
  (role: string) =>
  (...content) => ({
    role,
    content: content.map((block) => (typeof block === "string" ? text(block) : block)),
  });

export const U = message("user");
export const A = message("assistant");
export const S = message("system");

export const text = (words: string) => ({ type: "text", text: words });
export const thought = (words = "Hm.") => ({
  type: "thinking",
  thinking: words,
  signature: `signed ${words}`,
});
export const image = () => ({
  type: "image",
  source: { type: "base64", media_type: "image/png", data: "AAAA" },
});
export const toolChange = (name = "read", type = "tool_removal") => ({
  type,
  tool: { type: "tool_reference", name },
});

export const call = (id = "a", name = "advisor", input = {}) => ({
  type: "server_tool_use",
  id: `srvtoolu_${id}`,
  name,
  input,
});
export const advice = (id = "a", words = `Advice ${id}.`) => ({
  type: "advisor_tool_result",
  tool_use_id: `srvtoolu_${id}`,
  content: { type: "advisor_result", text: words },
});
export const search = (id = "s") => call(id, "web_search", { query: id });
export const found = (id = "s") => ({
  type: "web_search_tool_result",
  tool_use_id: `srvtoolu_${id}`,
  content: [],
});
export const program = (id = "p") => call(id, "code_execution", { code: id });
export const output = (id = "p") => ({
  type: "code_execution_tool_result",
  tool_use_id: `srvtoolu_${id}`,
  content: { type: "code_execution_result", stdout: id },
});
export const calledBy = (id: string, block) => ({
  ...block,
  caller: { type: "code_execution_20250825", tool_id: `srvtoolu_${id}` },
});

export const use = (id = "u", input = {}) => ({ type: "tool_use", id: `toolu_${id}`, name: "read", input });
export const answer = (id = "u", content: unknown = `Output ${id}.`) => ({
  type: "tool_result",
  tool_use_id: `toolu_${id}`,
  content,
});

export const ADVISOR = { type: "advisor_20260301", name: "advisor", model: "claude-opus-5-5" };
export const READ = { name: "read", input_schema: { type: "object" } };
export const SEARCH = { type: "web_search_20250305", name: "web_search" };

/** The simulator's verdict on structure alone. */
export function violationOf(messages, options = {}) {
  return findViolation({ messages, tools: [READ, SEARCH, ADVISOR] }, { signatures: false, ...options });
}

/** As `violationOf`, for a history that is at rest: whether a final reply may be sent is the sender's concern. */
export function structuralViolationOf(messages) {
  const violation = violationOf(messages);
  return violation?.rule === "R19" ? undefined : violation;
}

/** The value and every object within it. */
export function objectsIn(value): object[] {
  return typeof value === "object" && value ? [value, ...Object.values(value).flatMap(objectsIn)] : [];
}
