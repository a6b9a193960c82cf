import { type ChildProcess, fork } from "node:child_process";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export type Program = (job: object) => ChildProcess;

/** Bundles a script, so that it starts quickly. Returns the function that starts it with a job. */
export async function program(script: URL): Promise<Program> {
  const name = basename(script.pathname, ".ts");
  const outfile = fileURLToPath(new URL(`node_modules/.cache/${name}.mjs`, import.meta.url));
  await build({
    entryPoints: [fileURLToPath(script)],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    external: ["@temporalio/*", "pg", "proper-lockfile"],
  });
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([key]) => !key.startsWith("ANTHROPIC_")),
  );
  return (job) => fork(outfile, [JSON.stringify(job)], { execArgv: [], env });
}
