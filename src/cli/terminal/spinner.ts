import type { Printer } from "./printer.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

/** Shows the time that a wait has taken. It leaves the keyboard alone, and is silent in a pipe. */
export class Spinner {
  readonly #printer: Printer;
  #timer: NodeJS.Timeout | undefined;

  constructor(printer: Printer) {
    this.#printer = printer;
  }

  start(label: string): void {
    this.stop();
    if (!this.#printer.isLive) return;
    const since = Date.now();
    const draw = (): void => {
      const elapsed = Date.now() - since;
      const frame = FRAMES[Math.floor(elapsed / FRAME_MS) % FRAMES.length];
      this.#printer.status("magenta", `  ${frame} ${Math.floor(elapsed / 1000)} s  ${label}`);
    };
    draw();
    this.#timer = setInterval(draw, FRAME_MS);
  }

  stop(): void {
    if (!this.#timer) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#printer.endLine();
  }
}
