/**
 * A small coding agent that reads freely in one folder and asks before each write.
 *
 *   coding-agent.ts               plays a simulated task in a temporary folder, and needs no API key
 *   coding-agent.ts "Add tests"   works in the current folder, with the real API
 *   coding-agent.ts continue      goes on with a turn that Ctrl-C or a crash has interrupted
 */
import { createHash } from "node:crypto";
import { lstatSync, realpathSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { createInterface } from "node:readline";
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import {
  type Conversation,
  ConversationError,
  openConversation,
  type ToolAnswer,
  type ToolCall,
} from "advisor-machine";
import { fileStore } from "advisor-machine/stores/file";
import { breakStream, callTool, consult, createSimulator, say } from "advisor-machine/testing";

interface Setting {
  client: Anthropic;
  /** The only folder that the tools can reach. */
  root: string;
  /** Where conversations are stored, one for each root. */
  journals: string;
  approve: (signal: AbortSignal) => Promise<boolean>;
}

/** Prints text with its control characters spelt out, so that the model cannot steer the terminal. */
function print(text: string): void {
  const controls = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;
  process.stdout.write(text.replace(controls, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`));
}

function note(text: string): void {
  print(`\n[${text}]\n`);
}

/** Where a path leads, whether or not its last parts exist. A dangling link throws. */
function followLinks(path: string): string {
  const exists = lstatSync(path, { throwIfNoEntry: false });
  return exists ? realpathSync(path) : join(followLinks(dirname(path)), basename(path));
}

function confine(root: string, path: string): string {
  const target = followLinks(resolve(root, path));
  const route = relative(followLinks(root), target);
  if (route.split(sep)[0] === ".." || isAbsolute(route)) throw new Error(`${path} is outside the project.`);
  return target;
}

function openAgent({ client, root, journals }: Setting): Promise<Conversation> {
  const text = { type: "string" } as const;
  const inputSchema = { type: "object", properties: { path: text }, required: ["path"] } as const;
  return openConversation({
    store: fileStore(journals),
    id: createHash("sha256").update(root).digest("hex").slice(0, 16),
    client,
    model: "claude-sonnet-5",
    system: "You are a coding agent. Paths are relative to the project's folder.",
    advisor: { model: "claude-opus-4-8", maxCalls: 6, maxCallsPerTurn: 1, guidance: true },
    budgetUsd: 2,
    repeatableTools: ["list_files", "read_file"],
    tools: [
      betaTool({
        name: "list_files",
        description: "Lists a folder.",
        inputSchema,
        run: async ({ path }) => (await readdir(confine(root, path))).join("\n"),
      }),
      betaTool({
        name: "read_file",
        description: "Reads a file.",
        inputSchema,
        run: ({ path }) => readFile(confine(root, path), "utf8"),
      }),
      // With no `run`, a call ends the turn as `awaiting_tools`.
      {
        name: "write_file",
        description: "Creates or replaces a file, if the user agrees.",
        input_schema: {
          type: "object",
          properties: { path: text, content: text },
          required: ["path", "content"],
        },
      },
    ],
  });
}

function showProgress(conversation: Conversation): void {
  conversation.on("text", ({ text }) => print(text));
  conversation.on("toolStarted", ({ call }) => note(`${call.name} ${JSON.stringify(call.input)}`));
  conversation.on("consultStarted", ({ model }) => note(`consulting ${model}`));
  conversation.on("consultFinished", ({ consult }) =>
    note(`advice: ${consult.text ?? consult.errorCode ?? "sealed"}`),
  );
  conversation.on("discard", ({ text }) => text && note(`withdrawn: ${JSON.stringify(text)}`));
  conversation.on("retry", ({ reason }) => note(`retrying (${reason})`));
}

async function writeIfApproved(
  call: ToolCall,
  { root, approve }: Setting,
  signal: AbortSignal,
): Promise<ToolAnswer> {
  try {
    const { path, content } = call.input as Record<string, unknown>;
    if (typeof path !== "string" || typeof content !== "string")
      throw new Error("path and content must be text.");
    const target = confine(root, path);
    print(`\n${content.replace(/^/gm, "  | ")}\nWrite this to ${JSON.stringify(target)}?\n`);
    if (!(await approve(signal))) throw new Error("The user declined.");
    await mkdir(dirname(target), { recursive: true });
    await writeFile(target, content);
    return { tool_use_id: call.id, content: "Written." };
  } catch (error) {
    // Ctrl-C is no answer: the call stays open for `continue`.
    signal.throwIfAborted();
    return { tool_use_id: call.id, content: String(error), is_error: true };
  }
}

async function work(task: string, setting: Setting): Promise<void> {
  const controller = new AbortController();
  const { signal } = controller;
  process.once("SIGINT", () => controller.abort());

  try {
    const conversation = await openAgent(setting);
    showProgress(conversation);
    let result = await (task === "continue" && conversation.isUnfinished
      ? conversation.resume({ signal })
      : conversation.send(task, { signal }));
    // One answer at a time, so that each write is stored before the next question.
    while (result.status === "awaiting_tools" && result.toolCalls[0]) {
      const answer = await writeIfApproved(result.toolCalls[0], setting, signal);
      result = await conversation.submitToolResults([answer], { signal });
    }
    note(`${result.limit ?? result.status}; $${conversation.usage.costUsd?.toFixed(4)} spent in this folder`);
  } catch (error) {
    if (error !== signal.reason && !(error instanceof ConversationError)) throw error;
    note(error instanceof ConversationError ? error.message : "aborted");
    process.exitCode = 1;
  }
}

async function askUser(signal: AbortSignal): Promise<boolean> {
  if (process.stdin.readableEnded) return false;
  print("[y/N] ");
  const lines = createInterface({ input: process.stdin, signal });
  const answer: string = (await lines[Symbol.asyncIterator]().next()).value ?? "";
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}

async function simulate(): Promise<void> {
  const { fetch } = createSimulator({
    script: [
      callTool("list_files", { path: "." }),
      callTool("read_file", { path: "greet.js" }),
      consult("Give the parameter a default, so that no caller has to change."),
      say("I will rewrite every"),
      breakStream("reset"),
      say("I will give the name a default."),
      callTool("write_file", {
        path: "greet.js",
        content: 'export const greet = (name = "you") => "Hi, " + name;',
      }),
      say("greet() now works without a name."),
    ],
  });
  const folder = await mkdtemp(join(tmpdir(), "coding-agent-"));
  const root = join(folder, "project");
  await mkdir(root);
  await writeFile(join(root, "greet.js"), 'export const greet = (name) => "Hi, " + name;');

  const client = new Anthropic({ apiKey: "test", fetch });
  await work("Make the name optional.", {
    client,
    root,
    journals: join(folder, "journals"),
    approve: async () => true,
  });
  await rm(folder, { recursive: true });
}

const task = process.argv.slice(2).join(" ");
if (task) {
  const journals = join(homedir(), ".coding-agent");
  await work(task, { client: new Anthropic(), root: process.cwd(), journals, approve: askUser });
} else {
  await simulate();
}
