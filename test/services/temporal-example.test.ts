/** The examples as a user runs them: on the compiled package, beside one copy of Temporal's SDK. */
import { execFile, spawn } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { consult, createSimulator, say } from "advisor-machine/testing";
import { expect, onTestFinished, test } from "vitest";
import { end, startPostgres, startTemporal } from "./servers.ts";

const run = promisify(execFile);
const root = fileURLToPath(new URL("../..", import.meta.url));

test("the example's worker answers the example's client", async () => {
  const app = join(root, "test/services/node_modules/.cache/app");
  const installed = join(app, "node_modules/advisor-machine");
  rmSync(app, { recursive: true, force: true });
  cpSync(join(root, "examples/temporal"), app, { recursive: true });
  cpSync(join(root, "package.json"), join(installed, "package.json"));
  await run("npx", ["tsc", "-p", "tsconfig.build.json", "--noCheck", "--outDir", join(installed, "dist")], {
    cwd: root,
  });

  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const temporal = await startTemporal();
  onTestFinished(temporal.stop);
  const endpoint = await createSimulator({ script: [consult(), say("Here is the pool.")] }).listen();
  onTestFinished(endpoint.close);
  const env = {
    ANTHROPIC_API_KEY: "test",
    ANTHROPIC_BASE_URL: endpoint.url,
    DATABASE_URL: postgres.address,
    TEMPORAL_ADDRESS: temporal.address,
  };
  const worker = spawn(process.execPath, ["worker.mjs"], { cwd: app, env, stdio: "ignore" });
  onTestFinished(() => end(worker, "SIGKILL"));

  const { stdout } = await run(process.execPath, ["send.mjs"], { cwd: app, env, timeout: 150_000 });

  expect(stdout).toContain("Here is the pool.");
  expect(stdout).toContain("pending: 0");
}, 300_000);
