/** What can be typed in a chat besides a message. */
import { counted, dollars } from "../amounts.ts";
import { Mistake } from "../exit.ts";
import { doubtAbout, OFF, toBudget, toModel } from "./choices.ts";
import type { Session } from "./session.ts";
import { type Desk, type Ending, takeTurn } from "./turn.ts";

/** A path such as `/etc/hosts` starts a message. */
const SLASH = /^\/([a-z-]+)(?:\s+(.*))?$/is;

const HELP = `/advisor MODEL   change the advisor: opus, sonnet, fable or a model id
/advisor off     go on without one; its earlier advice stays
/save-advisor    make this advisor the default for new chats
/budget USD      change the budget, or turn it off
/resume          go on with a turn that was stopped or failed
/cost            show the cost by model
/exit            leave; so does Ctrl-D, or Ctrl-C at an empty prompt
`;

/** Resolves with how the turn ended, if the line ran one. */
export async function obey(desk: Desk, line: string): Promise<Ending | "exit" | undefined> {
  const [, name, argument] = SLASH.exec(line.trim()) ?? [];
  if (name === undefined) return takeTurn(desk, line);
  const { session, err } = desk;
  switch (name.toLowerCase()) {
    case "advisor": {
      if (argument) await session.choose({ advisor: toModel(argument) });
      const doubt = doubtAbout(session.choices.advisor);
      if (doubt) err.line(["yellow", doubt]);
      err.line(describeChoices(session));
      return;
    }
    case "budget":
      if (argument) await session.choose({ budget: toBudget(argument) });
      err.line(describeChoices(session));
      return;
    case "save-advisor":
      if (argument) await session.choose({ advisor: toModel(argument) });
      err.line(await session.saveAdvisor());
      return;
    case "cost": {
      const { byModel, costUsd } = session.conversation.usage;
      for (const [model, spend] of [...Object.entries(byModel), ["total", { costUsd }] as const])
        err.line(`  ${model.padEnd(20)} ${dollars(spend.costUsd)}`);
      return;
    }
    case "resume":
      if (!session.conversation.isUnfinished)
        throw new Mistake("No turn is unfinished. Type a message to start one.");
      return takeTurn(desk);
    case "help":
      err.write(HELP);
      return;
    case "exit":
    case "quit":
      return "exit";
    default:
      throw new Mistake(`There is no command /${name}. /help lists them.`);
  }
}

export function describeChoices({ choices: { model, advisor, maxCalls }, budgetUsd }: Session): string {
  const parts = [
    model,
    advisor === OFF ? "no advisor" : `advisor ${advisor}`,
    advisor !== OFF && maxCalls !== undefined && `at most ${counted(maxCalls, "consult")}`,
    budgetUsd !== undefined && `budget ${dollars(budgetUsd)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}
