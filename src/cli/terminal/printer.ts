import type { Environment, OutputStream } from "../host.ts";
import { printable } from "../printable.ts";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36 };
const ERASE_LINE = "\r\x1b[2K";

export type Style = keyof typeof STYLES;
export type Span = string | readonly [Style, string];

/** The only way to the terminal. All that it is given is text: the escape sequences are its own. */
export class Printer {
  /** Whether someone is watching, on a terminal that can redraw a line. */
  readonly isLive: boolean;
  readonly #stream: OutputStream;
  readonly #hasColor: boolean;
  #lineHolds: "nothing" | "text" | "status" = "nothing";

  constructor(stream: OutputStream, env: Environment) {
    this.#stream = stream;
    this.isLive = stream.isTTY === true && env.TERM !== "dumb";
    this.#hasColor = this.isLive && !env.NO_COLOR;
  }

  /** Running text, which may hold line breaks and need not end in one. */
  write(text: string): void {
    if (text === "") return;
    this.#stream.write(printable(text));
    this.#lineHolds = text.endsWith("\n") ? "nothing" : "text";
  }

  /** Exactly one line, on a line of its own. */
  line(...spans: Span[]): void {
    this.lines([spans]);
  }

  /** Many lines in one write. */
  lines(lines: readonly Span[][]): void {
    this.endLine();
    this.#stream.write(
      lines.map((spans) => `${spans.map((span) => this.#render(span)).join("")}\n`).join(""),
    );
  }

  json(value: unknown): void {
    this.write(`${JSON.stringify(value)}\n`);
  }

  /** A line that the next status replaces, and `endLine` erases. Only for a live terminal. */
  status(style: Style, text: string): void {
    if (this.#lineHolds === "text") this.endLine();
    const fitting = printable(text).slice(0, (this.#stream.columns || 80) - 1);
    this.#stream.write(ERASE_LINE + this.#render([style, fitting]));
    this.#lineHolds = "status";
  }

  endLine(): void {
    if (this.#lineHolds !== "nothing") this.#stream.write(this.#lineHolds === "text" ? "\n" : ERASE_LINE);
    this.#lineHolds = "nothing";
  }

  #render(span: Span): string {
    if (typeof span === "string") return printable(span).replaceAll("\n", "\\n");
    const text = this.#render(span[1]);
    return this.#hasColor ? `\x1b[${STYLES[span[0]]}m${text}\x1b[0m` : text;
  }
}
