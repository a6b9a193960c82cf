/** The package as a new user gets it: packed or from git, installed outside the checkout. */
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import manifest from "../../package.json" with { type: "json" };

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });
const root = fileURLToPath(new URL("../..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "advisor-machine-"));
const tarball = join(scratch, `advisor-machine-${manifest.version}.tgz`);
const bin = (name) => join(root, "node_modules", ".bin", name);

function run(cwd, command, ...args) {
  try {
    return execFileSync(command, args, {
      cwd,
      encoding: "utf8",
      stdio: "pipe",
      env: { ...process.env, NO_COLOR: "1" },
    });
  } catch (error) {
    throw new Error(`${command} ${args.join(" ")}\n${error.stdout}${error.stderr}`);
  }
}

function install(name, ...packages) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  run(folder, "npm", "install", "--no-audit", "--no-fund", ...packages);
  return folder;
}

/** Code fenced as `ts` is a whole program. Anything less is fenced as `ts fragment`. */
function programsIn(page) {
  const matches = readFileSync(join(root, page), "utf8").matchAll(/^```ts\n(.*?)^```/gms);
  return [...matches].map(([, code], index) => [`${page.replace(/\W/g, "-")}-${index + 1}.ts`, code]);
}

function runProgram(folder, [name, code]) {
  writeFileSync(join(folder, name), code);
  return run(folder, bin("tsx"), name);
}

beforeAll(() => run(root, "npm", "pack", "--pack-destination", scratch));
afterAll(() => rmSync(scratch, { recursive: true }));

test("publint and attw pass", () => {
  expect(run(root, bin("publint"), "--strict", tarball)).toContain("All good");
  expect(run(root, bin("attw"), tarball, "--profile", "esm-only")).toContain("advisor-machine/machines");
});

describe.each([
  ["tarball", tarball],
  ["git", `git+${pathToFileURL(root)}`],
])("from %s, with no optional peer", (name, source) => {
  let folder: string;
  beforeAll(() => {
    folder = install(name, source);
  });

  test("the demo and the README's example run", () => {
    expect(run(folder, "npx", "--no-install", "advisor-machine", "demo")).toMatch(/simulated.*consult/is);
    expect(runProgram(folder, programsIn("README.md")[0])).toMatch(/completed/);
  });

  test("the main entry bundles for the browser, without Node or the command's dependencies", () => {
    const { metafile } = buildSync({
      stdin: { contents: 'export * from "advisor-machine";', resolveDir: folder },
      bundle: true,
      platform: "browser",
      format: "esm",
      write: false,
      metafile: true,
    });
    const packages = Object.keys(metafile.inputs).flatMap(
      (path) => path.match(/.*node_modules\/([^/]+)/)?.[1] ?? [],
    );
    expect(new Set(packages)).toEqual(new Set(["advisor-machine", "xstate", "immer", "eventsource-parser"]));
  });
});

describe("with every peer", () => {
  const pages = [
    "README.md",
    ...readdirSync(join(root, "docs"))
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ];
  const programs = pages.flatMap(programsIn);
  const examples = readdirSync(join(root, "examples")).filter((name) => name.endsWith(".ts"));
  let folder: string;
  beforeAll(() => {
    const wanted = [
      ...Object.keys(manifest.peerDependencies),
      "@types/node",
      "@types/pg",
      "zod",
      "langchain",
      "ai",
      "@anthropic-ai/bedrock-sdk",
    ];
    folder = install(
      "peers",
      tarball,
      ...[...new Set(wanted)].map((name) => `${name}@${manifest.devDependencies[name]}`),
    );
    cpSync(join(root, "examples"), join(folder, "examples"), { recursive: true });
  });

  test("a consumer of every subpath compiles, with declarations, as do the docs' programs", () => {
    const subpaths = Object.keys(manifest.exports).filter((path) => !path.endsWith(".json"));
    const consumer = subpaths.map(
      (path, index) => `export * as part${index} from "advisor-machine${path.slice(1)}";`,
    );
    consumer.push(
      'import { conversationMachine } from "advisor-machine/machines";',
      "export const mine = conversationMachine.provide({});",
    );
    const files = [["consumer.ts", consumer.join("\n")], ...programs];
    for (const [name, code] of files) writeFileSync(join(folder, name), code);
    const flags =
      "--strict --module nodenext --target es2023 --types node --skipLibCheck --declaration --outDir out";
    expect(run(folder, bin("tsc"), ...flags.split(" "), ...files.map(([name]) => name))).toBe("");
  });

  test.each(programs)("%s runs", (name, code) => {
    expect(runProgram(folder, [name, code])).toMatch(/\w/);
  });

  test.each(examples)("examples/%s runs", (name) => {
    expect(run(folder, bin("tsx"), join("examples", name))).toMatch(/\w/);
  });
});
