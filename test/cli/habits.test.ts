import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { cli, scratch } from "./harness.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BROKEN = '[{"role":"user","content":""}]';

test.each([[[]], [["demo"]], [["chat"]], [["doctor"]], [["report"]]])(
  "%j --help has examples",
  async (command) => {
    const { code, stdout, stderr } = await cli([...command, "--help"]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).toContain(`Examples:\n  advisor-machine ${command}`);
  },
);

test("--version is the package's", async () => {
  expect((await cli(["--version"])).stdout).toMatch(/^\d+\.\d+\.\d+.*\n$/);
});

test.each([
  [[], "Usage:"],
  [["docter"], "Did you mean doctor"],
  [["doctor", "--fixx"], "unknown option"],
  [["doctor", "--fix"], "needs --out"],
  [["doctor", "--out", "x"], "needs --fix"],
  [["doctor", "no-such.json"], "Cannot read no-such.json: no such file"],
  [["report", ROOT], "directory"],
  [["report", "--out", "no/such/folder.html"], "Cannot write no/such/folder.html"],
])("%j exits with 2, and says why on standard error with no stack trace", async (args, cause) => {
  const { code, stdout, stderr } = await cli(args, { stdin: BROKEN });
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("it does not wait for a file to be typed", async () => {
  expect((await cli(["doctor"], { isTTY: true })).stderr).toContain("Name a file");
});

test("colour needs a terminal, and yields to NO_COLOR and TERM=dumb", async () => {
  const hasColor = async (options) =>
    (await cli(["doctor", "-"], { stdin: BROKEN, ...options })).stdout.includes("\x1b");
  expect(await hasColor({ isTTY: true })).toBe(true);
  expect(await hasColor({ isTTY: false })).toBe(false);
  expect(await hasColor({ isTTY: true, env: { NO_COLOR: "1" } })).toBe(false);
  expect(await hasColor({ isTTY: true, env: { TERM: "dumb" } })).toBe(false);
});

test("ids, file names and arguments stay text, and JSON keeps their value", async () => {
  const hostile = "\x1b[2J\x9b\nThe structure is valid.";
  const messages = [
    { role: "assistant", content: [{ type: "tool_use", id: hostile, name: "a", input: {} }] },
  ];
  const path = scratch().file(hostile, JSON.stringify(messages));
  for (const args of [
    ["doctor", path],
    ["doctor", `${path}?`],
    ["doctor", path, "--json"],
  ]) {
    const { stdout, stderr } = await cli(args);
    expect(stdout + stderr).toContain("\\u001b[2J\\u009b\\nThe");
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
  }
  expect((await cli([hostile])).stderr).not.toContain("\x1b");
  expect(JSON.parse((await cli(["doctor", path, "--json"])).stdout).findings[0].problem).toContain("\x9b");
});

test("the executable reads a pipe and sets its exit code", () => {
  const { status, stdout } = spawnSync(process.execPath, ["--import", "tsx", "src/cli/bin.ts", "doctor"], {
    cwd: ROOT,
    env: { PATH: process.env.PATH },
    input: BROKEN,
    encoding: "utf8",
  });
  expect({ status, stdout }).toEqual({ status: 1, stdout: expect.stringContaining("would refuse") });
});

test.each([
  ["src/index.ts", /commander|src\/cli/],
  ["src/cli/doctor/command.ts", /@anthropic-ai|xstate/],
  ["src/cli/report/command.ts", /@anthropic-ai|xstate/],
])("%s does not load %s", async (entry, unwanted) => {
  const options = { bundle: true, write: false, metafile: true, platform: "node", format: "esm" } as const;
  const { metafile } = await build({ ...options, absWorkingDir: ROOT, entryPoints: [entry] });
  expect(Object.keys(metafile.inputs).filter((path) => unwanted.test(path))).toEqual([]);
});
