import { readdirSync, readFileSync } from "node:fs";
import { findViolation, say, think } from "advisor-machine/testing";
import { expect, it } from "vitest";
import { advisor, setUp } from "../simulator/harness.ts";

interface Exchange {
  request: Record<string, unknown> | null;
  status: number;
  body?: { error?: { message: string } };
}

const shared = new URL("../../../shared/", import.meta.url);
const load = (path: string) => JSON.parse(readFileSync(new URL(path, shared), "utf8"));
const exchangesOf = (name: string): Exchange[] => load(`recordings/${name}`).exchanges;
const errorOf = (name: string) => exchangesOf(name).at(-1)?.body?.error?.message;

// Recordings keep no headers, and only the API can verify its own signatures.
const betas = ["advisor-tool-2026-03-01", "compact-2026-01-12", "thinking-binding-controls-2026-08-01"];
const replay = (request: object, options = {}) =>
  setUp({ signatures: false, ...options }, { betas, tools: undefined }).create({ ...request, stream: true });

const accepted = readdirSync(new URL("recordings/", shared))
  .filter((name) => name.endsWith(".json"))
  .flatMap((name) => exchangesOf(name).map((exchange, index) => ({ name, index, ...exchange })))
  .filter(({ request, status }) => request && status === 200);

it("has recorded requests to judge", () => {
  expect(accepted.length).toBeGreaterThan(30);
});

it.each(accepted)("accepts request $index of $name", async ({ request }) => {
  await expect(replay(request ?? {})).resolves.toBeDefined();
});

it.each([
  "error-orphan-tool-result.json",
  "error-tool-result-for-server-call.json",
  "error-unknown-model.json",
])("refuses %s in the API's words", async (name) => {
  const { request, status } = exchangesOf(name).at(-1) as Exchange;
  const refusal = replay(request ?? {}, { models: { "claude-sonet-4-5": false } });
  await expect(refusal).rejects.toMatchObject({ status, apiMessage: errorOf(name) });
});

it("refuses the recorded change of system prompt, once the thinking is its own", async () => {
  const [first, second] = exchangesOf("thinking-binding-400.json").map(({ request }) => request);
  const { stream } = setUp({ script: [think(), say("Hi.")] }, { betas, tools: [] });
  const { content } = await stream(first ?? {});
  const messages = ((second?.messages ?? []) as object[]).with(1, { role: "assistant", content });
  const { apiMessage } = await stream({ ...second, messages }).catch((error) => error);
  expect(apiMessage).toContain("bound to a different conversation");
  expect(errorOf("thinking-binding-400.json")).toContain(apiMessage);
});

it("words the refusals whose requests were not kept as the API did", () => {
  const judge = (...content: object[]) => {
    const messages = [
      { role: "user", content: "Hi." },
      { role: "assistant", content },
    ];
    return findViolation({ messages }, { betas: [] })?.message;
  };
  const upToTags = (message?: string) => message?.split("expected tags")[0];
  expect(upToTags(judge({ type: "fallback" }))).toBe(upToTags(errorOf("error-block-type-without-beta.json")));
  expect(
    judge(
      { type: "tool_use", id: "toolu_issue8112_custom", name: "custom", input: {} },
      { type: "server_tool_use", id: "srvtoolu_a", name: "web_search", input: {} },
      { type: "web_search_tool_result", tool_use_id: "srvtoolu_a", content: [] },
    ),
  ).toBe(errorOf("error-server-pair-after-client-call.json"));
});

it.each<{ name: string; breaks: string[]; messages: unknown[] }>(load("broken-histories.json"))(
  "agrees on: $name",
  ({ breaks, messages }) => {
    const violation = findViolation({ messages, tools: [advisor] }, { signatures: false });
    expect(breaks.length > 0 ? breaks : [undefined]).toContain(violation?.rule);
  },
);
