/** What the simulated API answers in the demo. */
import { breakStream, callTool, consult, type Step, say, stop } from "../../testing/index.ts";

const CLOSE = `  async close() {
    this.closed = true;
    while (this.#running.size > 0) await Promise.allSettled(this.#running);
  }

  submit(job) {
    if (this.closed) throw new Error("The pool is closed.");`;

const DEADLINE = `  async close(deadlineMs = 30_000) {
    const late = Promise.withResolvers();
    const timer = setTimeout(late.resolve, deadlineMs, false);
    return Promise.race([this.#drain().then(() => true), late.promise]).finally(() => clearTimeout(timer));
  }

  async #drain() {`;

/** `delayMs` is how long the advisor takes. */
export function demoScript(delayMs: number): Step[] {
  const overloaded = consult("", { error: "overloaded", delayMs: delayMs / 3 });
  return [
    say("I'll read the pool first."),
    callTool("read_file", { path: "pool.js" }),
    say("Shutdown has an ordering problem, so I'll consult the advisor before I edit."),
    consult(
      "Refuse new jobs first, then drain. A finishing job starts the next one,\nso wait in a loop until nothing runs: a single Promise.all is not enough.",
      { pending: true, delayMs },
    ),
    say("Then close() needs a loop."),
    callTool("edit_file", { path: "pool.js", find: "  submit(job) {", replace: CLOSE }),
    say("close() now refuses new jobs, and resolves once the queue has drained."),
    stop(),

    say("Let me ask how the deadline should behave."),
    overloaded,
    say("The advisor is busy. I'll ask once more."),
    overloaded,
    say("Still busy, so I'll go on by myself and race the drain against a timer."),
    callTool("edit_file", { path: "pool.js", find: "  async close() {", replace: DEADLINE }),
    say("close(deadlineMs) resolves with true if the pool drained in time, or false."),
    stop(),

    say("I'll get a second opinion on the whole change."),
    consult(
      "The timer is cleared on both paths, which is right. Tell the user that\nlate jobs keep running, and that Promise.withResolvers needs Node 22.",
      { delayMs },
    ),
    say("It is ready to merge, with two"),
    breakStream("reset"),
    say(
      "It is ready to merge, with two caveats: jobs that miss the deadline keep\nrunning, and the code now needs Node 22.",
    ),
    stop(),

    say(
      "Add graceful shutdown to the pool\n\nclose() refuses new jobs and waits for the rest, up to a deadline.",
    ),
  ];
}
