/** The commands and their options. Each is loaded when it is run, so `doctor` does not wait for the SDK. */
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { ConversationError } from "../protocol/errors.ts";
import type { DemoOptions } from "./demo/command.ts";
import { EXIT, Mistake } from "./exit.ts";
import type { Host } from "./host.ts";
import { Printer } from "./terminal/printer.ts";

/** Resolves with the exit code. It never rejects. */
export async function run(args: readonly string[], host: Host): Promise<number> {
  const out = new Printer(host.stdout, host.env);
  const err = new Printer(host.stderr, host.env);
  const { version } = createRequire(import.meta.url)("advisor-machine/package.json") as { version: string };
  let code: number = EXIT.ok;

  const program = new Command("advisor-machine")
    .description("Conversations with the Anthropic advisor tool: run, repair and inspect them.")
    .version(version)
    .exitOverride()
    .showHelpAfterError("Add --help for the options and examples.")
    .configureOutput({ writeOut: (text) => out.write(text), writeErr: (text) => err.write(text) });

  program
    .command("demo")
    .description("play a simulated coding conversation; needs no key")
    .option("--fast", "do not pace the output")
    .action(async (options: DemoOptions) => {
      code = await (await import("./demo/command.ts")).demo(options, host);
    });

  try {
    await program.parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.mistake;
    if (error instanceof Mistake || error instanceof ConversationError) {
      err.line(["red", "error: "], error.message);
      return EXIT.mistake;
    }
    err.write(`${error instanceof Error ? error.stack : error}\n`);
    return EXIT.defect;
  }
}
