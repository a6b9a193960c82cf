import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { breakStream, consult, createSimulator, fail, say, stop } from "advisor-machine/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { cli, launch, scratch } from "./harness.ts";

const READABLE = ["--model", "claude-sonnet-5", "--advisor", "claude-opus-4-8"];

/** A dummy key, a simulator on loopback, and an empty home. */
async function account(script = [], options = {}) {
  const simulator = createSimulator({ script, ...options });
  const server = await simulator.listen();
  onTestFinished(server.close);
  const home = scratch().path("home");
  const env = { ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: server.url, ADVISOR_MACHINE_HOME: home };
  const chat = (args: string[], stdin = "") => cli(["chat", ...args], { env, stdin });
  return {
    simulator,
    home,
    env,
    chat,
    ask: async (...args: string[]) => JSON.parse((await chat(["-p", "Hi", "--json", ...args])).stdout),
    advisors: () => simulator.requests.map(({ body }) => body.tools?.[0]?.model),
  };
}

describe("one prompt", () => {
  test("puts the committed reply on standard output, and advice and cost on standard error", async () => {
    const { chat } = await account([
      say("Asking."),
      consult("Drain it."),
      say("Half"),
      breakStream(),
      say("Whole."),
    ]);
    const { code, stdout, stderr } = await chat([...READABLE, "-p", "Hi"]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: "Asking.\nWhole.\n" });
    expect(stderr).toMatch(/consult .*Drain it\..*retry.*cost +turn \$0\.\d+.*is an estimate/s);
  });

  test("gives its result as JSON, and takes aliases", async () => {
    const { ask, simulator } = await account([consult(), say("Yes.")]);
    const result = await ask("--model", "sonnet", "--advisor", "Opus", "--max-calls", "2");
    expect(result).toMatchObject({ status: "completed", text: "Yes.", consults: [{ variant: "redacted" }] });
    expect(result.total.byRole.advisor.costUsd).toBeGreaterThan(0);
    expect(simulator.requests[0].body).toMatchObject({
      model: "claude-sonnet-5-5",
      tools: [{ model: "claude-opus-5-5", max_uses: 2 }],
    });
  });

  test("is read from standard input with -", async () => {
    const { chat, simulator } = await account();
    await chat(["-p", "-"], "one\n/two\n");
    expect(JSON.stringify(simulator.requests[0].messages)).toContain("one\\n/two");
  });

  test("exits with 1 if the turn fails, and the JSON has the code", async () => {
    const { chat } = await account([fail(401)]);
    const { code, stdout, stderr } = await chat(["-p", "Hi", "--json"]);
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({ status: "failed", error: { code: "authentication" } });
    expect(stderr).toContain("Check ANTHROPIC_API_KEY");
  });

  test("is aborted by SIGINT, and the turn can be resumed", async () => {
    const { env, chat, simulator } = await account([consult("Slow.", { delayMs: 60_000 }), stop()]);
    const { host, ended } = launch(["chat", "-p", "Hi", "--json"], { env });
    await vi.waitUntil(() => simulator.requests.length > 0, 30_000);
    host.emit("SIGINT");
    const { code, stdout } = await ended;
    expect(code).toBe(130);
    expect(await chat(["--resume", JSON.parse(stdout).id], "/resume\n")).toMatchObject({
      code: 0,
      stdout: "Done.\n",
    });
  });
});

describe("a stored chat", () => {
  test("resumes with its messages, models and cap", async () => {
    const { ask, simulator, advisors } = await account([consult(), say("One.")]);
    const { id } = await ask(...READABLE, "--max-calls", "1");
    await ask("--resume", id);
    expect(simulator.requests[1].body.model).toBe("claude-sonnet-5");
    expect(simulator.requests[1].messages).toHaveLength(3);
    expect(advisors()).toEqual(["claude-opus-4-8", undefined]);
  });

  test("keeps its budget until it is raised", async () => {
    const { ask, chat, simulator } = await account([consult(), say("One.")]);
    const { id } = await ask("--budget", "0.001");
    expect(await ask("--resume", id)).toMatchObject({ status: "limit_reached", limit: "budgetUsd" });
    expect(simulator.requests).toHaveLength(1);
    expect(await chat(["--resume", id], "/budget 5\n/resume\n")).toMatchObject({
      code: 0,
      stdout: "Done.\n",
    });
  });

  test("is in the user's own folders, for nobody else to read", async () => {
    const { env } = await account();
    const { folder } = scratch();
    await cli(["chat", "-p", "Hi", "--save-advisor"], {
      env: { ...env, ADVISOR_MACHINE_HOME: "", HOME: folder },
    });
    const made = readdirSync(folder, { recursive: true }) as string[];
    expect(made).toContain(".config/advisor-machine/config.json");
    expect(made).toContainEqual(expect.stringMatching(/^\.local\/state\/advisor-machine\/chats\/.*\.jsonl$/));
    expect(made.filter((name) => statSync(join(folder, name)).mode & 0o077)).toEqual([]);
  });

  test("is named in the error for an unknown id, and cannot be mixed with a simulation", async () => {
    const { ask, chat } = await account();
    const { id } = await ask();
    expect(await chat(["--resume", "../nope"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(id),
    });
    expect(await chat(["--resume", id, "--simulate"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("real chat"),
    });
  });
});

describe("the advisor", () => {
  test("changes and goes in mid-conversation", async () => {
    const { chat, advisors, simulator } = await account([consult(), say("One.")]);
    await chat(
      [],
      "a\n/advisor fable\nb\n/advisor off\n/etc/hosts is wrong\n/advisor opus\nd\n/exit\nunsent\n",
    );
    expect(advisors()).toEqual(["claude-opus-5-5", "claude-fable-5-2", undefined, "claude-opus-5-5"]);
    expect(simulator.refusals).toEqual([]);
  });

  test("has a default that can be saved, and that an option overrides", async () => {
    const { chat, ask, advisors } = await account();
    await ask("--model", "fable");
    await chat([], "/advisor sonnet\n/save-advisor\n");
    await ask();
    await ask("--advisor", "off", "--save-advisor");
    await ask();
    expect(advisors()).toEqual(["claude-fable-5-2", "claude-sonnet-5-5", undefined, undefined]);
  });

  test("works on an endpoint that has no advisor tool", async () => {
    const { chat } = await account([consult("From aside."), say("Yes.")], { knowsAdvisor: false });
    expect(await chat(["-p", "Hi"])).toMatchObject({
      code: 0,
      stdout: "Yes.\n",
      stderr: expect.stringContaining("From aside."),
    });
  });
});

test.each([
  [["--model", "opus", "--advisor", "sonnet"], "Valid advisors"],
  [["--max-calls", "1.5"], "whole number"],
  [["--budget", "2,50"], "US dollars"],
  [["--advisor", "opsu", "--budget", "1"], "price of opsu"],
  [["--json"], "needs -p"],
  [["-p", " "], "empty"],
])("chat %j is refused before any request, and leaves no file", async (args, cause) => {
  const { chat, simulator, home } = await account();
  expect(await chat(args, "Hi\n")).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(cause) });
  expect(simulator.requests).toEqual([]);
  expect(existsSync(home)).toBe(false);
});

test("with no key it says what to do", async () => {
  const { code, stderr } = await cli(["chat"], { env: { ADVISOR_MACHINE_HOME: scratch().folder } });
  expect({ code, stderr }).toEqual({
    code: 2,
    stderr: expect.stringMatching(/ANTHROPIC_API_KEY.*--simulate/),
  });
});

test("a simulation ignores the environment's key and address, also when it is resumed", async () => {
  const { ask, simulator, env } = await account();
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { id } = await ask("--simulate");
  expect(await ask("--resume", id)).toMatchObject({ simulated: true, status: "completed", consults: [{}] });
  await cli(["demo"], { env });
  expect(simulator.requests).toEqual([]);
});

describe("at a terminal", () => {
  async function sitDown(script) {
    const { env, simulator } = await account(script);
    const { host, ended } = launch(["chat"], { env, isTTY: true });
    const see = (text: string, times = 1) =>
      vi.waitUntil(() => host.stderr.text.split(text).length > times, 30_000);
    let prompts = 0;
    /** Types at the next prompt. */
    const type = async (keys: string) => {
      await see("\x1b[?2004h", ++prompts);
      host.stdin.write(keys);
    };
    return { simulator, host, ended, see, type };
  }

  test("a spinner shows the wait, and Ctrl-C stops the turn but keeps the chat", async () => {
    const script = [say("Asking."), consult("Slow.", { delayMs: 60_000 }), stop(), say("Next.")];
    const { simulator, host, ended, see, type } = await sitDown(script);
    await type("first\r");
    await see("0 s  consulting claude-opus-5-5");
    expect(host.stdout.text).toBe("Asking.\n");
    host.stdin.write("\x03sec");
    await type("ond\r");
    await type("\x04");

    expect(await ended).toMatchObject({ code: 0, stdout: "Asking.\nNext.\n" });
    expect(JSON.stringify(simulator.requests[1].messages)).toMatch(/first.*second/);
  });

  test("a mistake or a failed turn does not end it, and a paste is one message", async () => {
    const { simulator, ended, type } = await sitDown([fail(403)]);
    await type("/advisor claude-haiku-4-5\r");
    await type("/nope\r");
    await type("dropped\x03");
    await type("\x1b[200~one\rtwo\x1b[201~\r");
    await type("/resume\r");
    await type("\x03");

    const { code, stdout, stderr } = await ended;
    expect({ code, stdout }).toEqual({ code: 0, stdout: "Done.\n" });
    expect(stderr).toMatch(/cannot advise.*no command \/nope/s);
    expect(simulator.requests[1].messages).toEqual([{ role: "user", content: "one\ntwo" }]);
  });
});

test("no escape sequence in a reply, advice or an error reaches the terminal", async () => {
  const hostile = "a\x1b]0;title\x07\x1b[2J\x9b31m\u202e\rb";
  const script = [consult(hostile), say(hostile), stop(), fail(403, { message: hostile })];
  const { chat } = await account(script, { deltaCharacters: 1 });
  const { stdout, stderr } = await chat(READABLE, "one\ntwo\n");
  expect(stdout).toBe("a\\u001b]0;title\\u0007\\u001b[2J\\u009b31m\\u202eb\n");
  expect(stderr.match(/\\u001b\[2J/g)).toHaveLength(2);
  expect(stderr).not.toMatch(/[^\P{Cc}\n]/u);
});
