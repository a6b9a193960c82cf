import Anthropic from "@anthropic-ai/sdk";
import { createSimulator } from "advisor-machine/testing";
import { expect, onTestFinished, test } from "vitest";
import { play } from "../../src/cli/demo/play.ts";
import { demoScript } from "../../src/cli/demo/script.ts";
import { Printer } from "../../src/cli/terminal/printer.ts";
import { cli, screen } from "./harness.ts";

test("the demo says that it is simulated, and shows each thing in its turn", async () => {
  const { code, stdout, stderr } = await cli(["demo"]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toMatch(
    /^This conversation is simulated.*Turn 1.*tool +read_file.*pause.*resumed.*consult .*Refuse new jobs.*Turn 2.*Advisor error.*fallback .*Turn 3.*retry.*Cap reached.*Turn 4.*Simulated cost/s,
  );
  expect(stdout).not.toContain("\x1b");
});

test("the same code runs over HTTP with another client, and no request is refused", async () => {
  const simulator = createSimulator({ script: demoScript(0) });
  const server = await simulator.listen();
  onTestFinished(server.close);
  const out = screen();

  await play(new Anthropic({ apiKey: "test", baseURL: server.url }), new Printer(out, {}));

  expect(simulator.refusals).toEqual([]);
  expect(out.text).not.toMatch(/failed|Done\./);
  expect(simulator.requests.at(-1).body.tools.map(({ name }) => name)).toEqual(["read_file", "edit_file"]);
});
