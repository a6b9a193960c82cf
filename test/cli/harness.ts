import { EventEmitter } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { onTestFinished } from "vitest";
import { run } from "../../src/cli/program.ts";

/** A folder that lasts for one test. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "advisor-cli-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name: string) => join(folder, name);
  const file = (name: string, content: string | Buffer) => {
    writeFileSync(path(name), content);
    return path(name);
  };
  return { folder, path, file };
}

export function screen(isTTY = false) {
  const stream = new Writable({
    write(chunk, _, done) {
      stream.text += chunk;
      done();
    },
  }) as Writable & { text: string };
  return Object.assign(stream, { text: "", isTTY, columns: 100 });
}

/** Starts the command in this process, on streams and an environment of its own. */
export function launch(args: string[], { env = {}, isTTY = false } = {}) {
  const stdin = Object.assign(new PassThrough(), { isTTY, setRawMode: () => {} });
  const host = Object.assign(new EventEmitter(), {
    stdin,
    stdout: screen(isTTY),
    stderr: screen(isTTY),
    env,
  });
  const ended = run(args, host).then((code) => ({
    code,
    stdout: host.stdout.text,
    stderr: host.stderr.text,
  }));
  return { host, ended };
}

export function cli(args: string[], { stdin = "" as string | Buffer, env = {}, isTTY = false } = {}) {
  const { host, ended } = launch(args, { env, isTTY });
  host.stdin.end(stdin);
  return ended;
}

export function jsonLines(values: unknown[]) {
  return values.map((value) => `${JSON.stringify(value)}\n`).join("");
}
