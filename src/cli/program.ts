/** The commands and their options. Each is loaded when it is run, so `doctor` does not wait for the SDK. */
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { ConversationError } from "../protocol/errors.ts";
import { toBudget, toMaxCalls, toModel } from "./chat/choices.ts";
import type { ChatOptions } from "./chat/command.ts";
import type { DemoOptions } from "./demo/command.ts";
import type { DoctorOptions } from "./doctor/command.ts";
import { EXAMPLES } from "./examples.ts";
import { EXIT, Mistake } from "./exit.ts";
import type { Host } from "./host.ts";
import { STANDARD } from "./input/source.ts";
import type { ReportOptions } from "./report/command.ts";
import { Printer } from "./terminal/printer.ts";

const FILE =
  "a messages array, a request body, JSON Lines of messages or a journal (default: standard input)";

/** Resolves with the exit code. It never rejects. */
export async function run(args: readonly string[], host: Host): Promise<number> {
  let code: number = EXIT.ok;
  try {
    await createProgram(host, (result) => {
      code = result;
    }).parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.mistake;
    const err = new Printer(host.stderr, host.env);
    if (error instanceof Mistake || error instanceof ConversationError) {
      err.line(["red", "error: "], error.message);
      return EXIT.mistake;
    }
    err.write(`${error instanceof Error ? error.stack : error}\n`);
    return EXIT.defect;
  }
}

function createProgram(host: Host, finish: (code: number) => void): Command {
  const { version } = createRequire(import.meta.url)("advisor-machine/package.json") as { version: string };
  const program = new Command("advisor-machine")
    .description("Run, repair and inspect conversations with the Anthropic advisor tool.")
    .version(version)
    .addHelpText("after", EXAMPLES.program)
    .exitOverride()
    .showHelpAfterError("Add --help for the options and examples.")
    .configureOutput({
      writeOut: (text) => new Printer(host.stdout, host.env).write(text),
      writeErr: (text) => new Printer(host.stderr, host.env).write(text),
    });
  const command = (name: keyof typeof EXAMPLES, description: string): Command =>
    program.command(name).description(description).addHelpText("after", EXAMPLES[name]);

  command("demo", "play a simulated coding conversation; needs no key")
    .option("--fast", "do not pace the output")
    .option("--report <file>", "also write the conversation's HTML report")
    .action(async (options: DemoOptions) => {
      const { demo } = await import("./demo/command.ts");
      finish(await demo(options, host));
    });

  command("chat", "talk to a model that can consult an advisor")
    .option("--model <model>", "the executor (default: sonnet)", toModel)
    .option("--advisor <model>", "the advisor, or off (default: as saved, or opus)", toModel)
    .option("--save-advisor", "make this advisor the default for new chats")
    .option("--max-calls <n>", "the most consults in the whole chat", toMaxCalls)
    .option("--budget <usd>", "start no request once the chat has cost this much", toBudget)
    .option("--resume <id>", "go on with a stored chat, with its models and bounds")
    .option("-p, --prompt <text>", "send one prompt and leave; - reads standard input")
    .option("--json", "with -p, print the result as JSON")
    .option("--simulate", "talk to the simulator; needs no key")
    .action(async (options: ChatOptions) => {
      const { chat } = await import("./chat/command.ts");
      finish(await chat(options, host));
    });

  command("doctor", "explain why the API would refuse a history, and repair it")
    .argument("[file]", FILE)
    .option("--fix", "write a repaired copy, in the form that it came in")
    .option("-o, --out <file>", "where --fix writes; - is standard output")
    .option("--json", "print the findings as JSON")
    .action(async (file: string | undefined, options: DoctorOptions) => {
      const { doctor } = await import("./doctor/command.ts");
      finish(await doctor(file ?? pipedInput(host), options, host));
    });

  command("report", "write one HTML page about a stored conversation")
    .argument("[file]", FILE)
    .option(
      "-o, --out <file>",
      "where to write; - is standard output (default: the file's name with .html, here)",
    )
    .action(async (file: string | undefined, options: ReportOptions) => {
      const { report } = await import("./report/command.ts");
      finish(await report(file ?? pipedInput(host), options, host));
    });

  return program;
}

function pipedInput({ stdin }: Host): string {
  if (stdin.isTTY) throw new Mistake("Name a file, or pipe one in. --help has examples.");
  return STANDARD;
}
