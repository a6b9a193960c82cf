import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { expect, it, onTestFinished } from "vitest";

/** Loads an adapter in a folder that has our own dependencies and no peer. */
function load(adapter: string) {
  const folder = mkdtempSync(join(tmpdir(), "advisor-peers-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const outfile = join(folder, "adapter.mjs");
  buildSync({
    entryPoints: [fileURLToPath(new URL(`../../src/adapters/${adapter}/index.ts`, import.meta.url))],
    bundle: true,
    format: "esm",
    external: ["ai", "langchain", "@ai-sdk/*", "@langchain/*", "@anthropic-ai/*"],
    outfile,
  });
  return spawnSync(process.execPath, [outfile], { encoding: "utf8", env: {} });
}

it.each([
  ["ai-sdk", "@ai-sdk/anthropic"],
  ["langchain", "@langchain/anthropic"],
])("advisor-machine/%s names the package to install", (adapter, peer) => {
  expect(load(adapter).stderr).toContain(`Cannot find package '${peer}'`);
});

it("advisor-machine/fetch needs no peer", () => {
  expect(load("fetch")).toMatchObject({ status: 0, stderr: "" });
});
