/** Real servers on loopback, each with a folder of its own. `.ci/install-services` installs them. */
import { type ChildProcess, execFileSync, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

export interface Server {
  address: string;
  stop(): Promise<void>;
}

const DEBIAN_POSTGRES = "/usr/lib/postgresql";
const INSTALLED_TEMPORAL = join(homedir(), ".cache", "advisor-machine", "temporal", "bin");

function find(program: string, folders: string[]): string {
  const paths = [...(process.env.PATH ?? "").split(delimiter), ...folders].map((folder) =>
    join(folder, program),
  );
  const found = paths.find((path) => existsSync(path));
  if (!found) throw new Error(`${program} was not found. Put it on PATH, or run .ci/install-services.`);
  return found;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function end(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  const closed = once(child, "close");
  child.kill(signal);
  await closed;
}

/** Starts a program, and waits until `probe` no longer throws. Returns the function that stops it. */
async function serve(
  program: string,
  args: string[],
  options: SpawnOptions & { cwd: string },
  probe: () => unknown,
) {
  const child = spawn(program, args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
  let output = "";
  child.stderr.on("data", (chunk) => {
    output = (output + chunk).slice(-4000);
  });
  const stop = async () => {
    await end(child, "SIGINT");
    rmSync(options.cwd, { recursive: true, force: true });
  };
  for (let tries = 0; ; tries++) {
    try {
      await probe();
      return stop;
    } catch (cause) {
      if (child.exitCode === null && tries < 300) {
        await sleep(200);
        continue;
      }
      await stop();
      throw new Error(`${program} did not start:\n${output}`, { cause });
    }
  }
}

export async function startPostgres(): Promise<Server> {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const folders = versions.map((version) => join(DEBIAN_POSTGRES, version, "bin"));
  const cwd = mkdtempSync(join(tmpdir(), "advisor-machine-postgres-"));
  // PostgreSQL does not run as root, so there it runs as the account that its package made.
  const account = (flag: string) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  const initdb = find("initdb", folders);
  const user = process.getuid?.() === 0 ? { uid: account("-u"), gid: account("-g") } : undefined;
  if (user) chownSync(cwd, user.uid, user.gid);
  const setup = ["-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
  execFileSync(initdb, setup, { cwd, ...user, stdio: "pipe" });

  const port = await freePort();
  const address = `postgres://test@127.0.0.1:${port}/postgres`;
  const args = ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", ""];
  const stop = await serve(find("postgres", folders), args, { cwd, ...user }, async () => {
    const client = new pg.Client(address);
    await client.connect();
    await client.end();
  });
  return { address, stop };
}

export async function startTemporal(): Promise<Server> {
  const program = find("temporal", [INSTALLED_TEMPORAL]);
  const cwd = mkdtempSync(join(tmpdir(), "advisor-machine-temporal-"));
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", String(port)];
  const describe = ["operator", "namespace", "describe", "--namespace", "default", "--address", address];
  const stop = await serve(program, args, { cwd }, () => execFileSync(program, describe, { stdio: "pipe" }));
  return { address, stop };
}
