import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { chatLoop, generateLoop } from "./loops/ai-sdk.ts";
import { AI_VERSIONS } from "./loops/ai-versions.ts";
import { cloudLoop } from "./loops/cloud.ts";
import { langchainLoop } from "./loops/langchain.ts";
import { runnerLoop } from "./loops/runner.ts";
import { play, SCENARIO_NAMES } from "./scenarios.ts";

const [ai6, ai7] = AI_VERSIONS;

/** The columns of the table in the docs. */
const DOCUMENTED = {
  "SDK runner": runnerLoop(false),
  "SDK runner, streamed": runnerLoop(true),
  "ai 6 `generateText`": generateLoop(ai6),
  "ai 6 `useChat`": chatLoop(ai6),
  "ai 7 `generateText`": generateLoop(ai7),
  "ai 7 `useChat`": chatLoop(ai7),
  "LangChain `invoke`": langchainLoop("invoke"),
  "LangChain `stream`": langchainLoop("stream"),
};

const LOOPS = {
  ...DOCUMENTED,
  "ai 6 ToolLoopAgent": generateLoop(ai6, true),
  "ai 7 ToolLoopAgent": generateLoop(ai7, true),
  "LangChain streamEvents": langchainLoop("events"),
};

describe.each(Object.entries(LOOPS))("%s with the adapter", (_, open) => {
  it.each(SCENARIO_NAMES)("passes: %s", (name) => play(name, { open, adapted: true }));
  it.each(SCENARIO_NAMES)("passes on an endpoint without the advisor tool: %s", (name) =>
    play(name, { open, adapted: true, clientSide: true }),
  );
});

describe.each(["Bedrock", "Vertex", "Foundry"] as const)("client mode through the %s client", (cloud) => {
  it.each(SCENARIO_NAMES)("passes: %s", (name) =>
    play(name, { open: cloudLoop(cloud), adapted: true, clientSide: true, listens: true }),
  );
});

it("has the table in the docs that the frameworks give, without and with the adapter", async () => {
  const columns = Object.keys(DOCUMENTED);
  const rows = [
    ["Scenario", ...columns],
    ["---", ...columns.map(() => "---")],
  ];
  for (const name of SCENARIO_NAMES) {
    const row = [name];
    for (const open of Object.values(DOCUMENTED)) {
      const mark = (adapted: boolean) =>
        play(name, { open, adapted }).then(
          () => "✓",
          () => "✗",
        );
      row.push(`${await mark(false)} / ${await mark(true)}`);
    }
    rows.push(row);
  }
  const table = rows.map((row) => `| ${row.join(" | ")} |`).join("\n");
  const page = readFileSync(new URL("../../docs/frameworks.md", import.meta.url), "utf8");
  expect(page.match(/^\| Scenario \| SDK runner[\s\S]*?(?=\n\n)/m)?.[0]).toBe(table);
});
