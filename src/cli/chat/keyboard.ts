/** Where a chat's messages and interruptions come from: a person at a terminal, or the lines of a pipe. */
import { createInterface, type Key } from "node:readline";
import type { Host } from "../host.ts";

export interface Keyboard {
  /** The next message; undefined once there are no more. */
  read(): Promise<string | undefined>;
  /** Runs `work` with a signal that Ctrl-C aborts. */
  interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  close(): void;
}

/** With this mode on, the terminal marks the start and the end of what is pasted. */
const PASTE_MARKS = { on: "\x1b[?2004h", off: "\x1b[?2004l" };

export function pipedKeyboard(host: Host): Keyboard {
  let lines: AsyncIterator<string, undefined> | undefined;
  return {
    async read() {
      lines ??= createInterface({ input: host.stdin, crlfDelay: Infinity })[Symbol.asyncIterator]();
      return (await lines.next()).value;
    },
    interruptible: (work) => untilSignal(host, new AbortController(), work),
    close: () => void (lines && host.stdin.pause()),
  };
}

/** The terminal stays raw throughout, so Ctrl-C is a key, and does not also reach a parent such as `npx`. */
export function liveKeyboard(host: Host): Keyboard {
  const { stdin, stderr } = host;
  let history: string[] = [];
  let typedAhead = "";
  let turn: AbortController | undefined;

  function read(): Promise<string | undefined> {
    const editor = createInterface({ input: stdin, output: stderr, prompt: "› ", history, historySize: 500 });
    const lines: string[] = [];
    let message: string | undefined;
    let isPasting = false;
    const onKey = (_: unknown, { name }: Key): void => {
      if (name === "paste-start" || name === "paste-end") isPasting = name === "paste-start";
    };
    stdin.off("keypress", onKeyBetweenPrompts).on("keypress", onKey);
    editor.on("history", (latest) => {
      history = latest;
    });
    editor.on("line", (line) => {
      lines.push(line);
      if (isPasting) return;
      message = lines.join("\n");
      editor.close();
    });
    editor.on("SIGINT", () => {
      if (editor.line !== "" || lines.length > 0) message = "";
      stderr.write("^C");
      editor.close();
      stderr.write("\n");
    });
    stderr.write(PASTE_MARKS.on);
    editor.prompt();
    editor.write(typedAhead.trimStart());
    typedAhead = "";
    return new Promise((resolve) => {
      editor.on("close", () => {
        stdin.off("keypress", onKey).on("keypress", onKeyBetweenPrompts);
        stdin.setRawMode?.(true);
        stderr.write(PASTE_MARKS.off);
        resolve(message);
      });
    });
  }

  function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    turn = new AbortController();
    stdin.resume();
    return untilSignal(host, turn, work);
  }

  function onKeyBetweenPrompts(text: string | undefined, { ctrl, name }: Key): void {
    if (ctrl && name === "c") turn?.abort();
    else if (name === "backspace") typedAhead = typedAhead.replace(/.$/u, "");
    else typedAhead += text?.replace(/\s/g, " ").replace(/\p{Cc}/gu, "") ?? "";
  }

  function close(): void {
    stdin.setRawMode?.(false);
    stdin.pause();
  }

  return { read, interruptible, close };
}

function untilSignal<T>(
  host: Host,
  controller: AbortController,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const abort = (): void => controller.abort();
  host.on("SIGINT", abort);
  return work(controller.signal).finally(() => host.off("SIGINT", abort));
}
