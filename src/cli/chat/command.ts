import { counted } from "../amounts.ts";
import { EXIT, Mistake } from "../exit.ts";
import type { Host } from "../host.ts";
import { readSource, STANDARD } from "../input/source.ts";
import { Printer } from "../terminal/printer.ts";
import { type Choices, doubtAbout } from "./choices.ts";
import { realClient, rehearsalClient } from "./client.ts";
import { explainError } from "./explain.ts";
import { findHome } from "./home.ts";
import { liveKeyboard, pipedKeyboard } from "./keyboard.ts";
import { demandStored, isSimulatedId, newId, Session } from "./session.ts";
import { describeChoices, obey } from "./slash.ts";
import { type Desk, type Ending, takeTurn } from "./turn.ts";

export interface ChatOptions extends Partial<Choices> {
  simulate?: boolean;
  resume?: string;
  saveAdvisor?: boolean;
  prompt?: string;
  json?: boolean;
}

export async function chat(options: ChatOptions, host: Host): Promise<number> {
  const { prompt, json, saveAdvisor, ...opening } = options;
  if (json && prompt === undefined) throw new Mistake("--json needs -p PROMPT.");
  const text = prompt === STANDARD ? (await readSource(STANDARD, host)).text : prompt;
  if (text?.trim() === "") throw new Mistake("The prompt is empty.");

  const out = new Printer(host.stdout, host.env);
  const err = new Printer(host.stderr, host.env);
  const session = await open(opening, host, out.isLive).catch((error: unknown) =>
    Promise.reject(new Mistake(explainError(error))),
  );
  if (isSimulatedId(session.id))
    err.line(["yellow", "Simulated: replies and costs are made up, and nothing is billed."]);
  for (const doubt of [session.choices.model, session.choices.advisor].flatMap((id) => doubtAbout(id) ?? []))
    err.line(["yellow", doubt]);
  if (saveAdvisor) err.line(await session.saveAdvisor());

  const isInteractive = text === undefined && host.stdin.isTTY === true;
  const keyboard = isInteractive && err.isLive ? liveKeyboard(host) : pipedKeyboard(host);
  const desk: Desk = { session, keyboard, out: json ? undefined : out, err };
  try {
    if (text === undefined) return await (isInteractive ? converse(desk) : runLines(desk));
    const ending = await takeTurn(desk, text);
    if (json) out.json(summaryOf(session, ending));
    return exitCodeOf(ending);
  } finally {
    keyboard.close();
    if (session.hasBegun) {
      err.line(["dim", `Go on:  advisor-machine chat --resume ${session.id}`]);
      if (isInteractive) err.line(["dim", `Report: advisor-machine report ${session.file}`]);
    }
  }
}

async function open(
  { simulate = false, resume, ...given }: Omit<ChatOptions, "prompt" | "json" | "saveAdvisor">,
  { env }: Host,
  isWatched: boolean,
): Promise<Session> {
  const home = findHome(env);
  if (resume !== undefined) await demandStored(home, resume);
  const id = resume ?? newId(simulate);
  if (simulate && !isSimulatedId(id))
    throw new Mistake(`${id} is a real chat, and --simulate would add made-up replies to it.`);
  return Session.open(home, id, isSimulatedId(id) ? rehearsalClient(isWatched) : realClient(env), given);
}

/** Nothing that goes wrong ends a chat with a person. */
async function converse(desk: Desk): Promise<number> {
  const { session, keyboard, err } = desk;
  err.line(["bold", describeChoices(session)]);
  if (session.hasBegun)
    err.line(`Resumed after ${counted(session.conversation.messages.length, "message")}.`);
  if (session.conversation.isUnfinished) err.line("The last turn is unfinished: /resume goes on with it.");
  err.line(["dim", "/help lists the commands. Ctrl-C stops a turn, and Ctrl-D leaves."]);
  for (;;) {
    err.line();
    const line = await keyboard.read();
    if (line === undefined) break;
    if (line.trim() === "") continue;
    const outcome = await obey(desk, line).catch((error: unknown) =>
      err.line(["red", "error: "], explainError(error)),
    );
    if (outcome === "exit") break;
  }
  err.line();
  return EXIT.ok;
}

/** In a script, each line counts on those before it, so the first that goes wrong is the last. */
async function runLines(desk: Desk): Promise<number> {
  for (let line = await desk.keyboard.read(); line !== undefined; line = await desk.keyboard.read()) {
    if (line.trim() === "") continue;
    const outcome = await obey(desk, line).catch((error: unknown) =>
      Promise.reject(new Mistake(explainError(error))),
    );
    if (outcome === "exit") break;
    if (outcome && outcome.status !== "completed") return exitCodeOf(outcome);
  }
  return EXIT.ok;
}

function exitCodeOf({ status }: Ending): number {
  if (status === "aborted") return EXIT.interrupted;
  return status === "completed" ? EXIT.ok : EXIT.no;
}

function summaryOf({ id, file, conversation }: Session, ending: Ending): object {
  return { id, file, simulated: isSimulatedId(id), ...ending, total: conversation.usage };
}
