import { parse } from "node:path";
import type { Entry } from "../../index.ts";
import { messageOf } from "../../protocol/errors.ts";
import { EXIT, Mistake } from "../exit.ts";
import type { Host } from "../host.ts";
import { readStored } from "../input/forms.ts";
import { readSource, STANDARD, writeResult } from "../input/source.ts";
import type { Stored } from "../input/stored.ts";
import { Printer } from "../terminal/printer.ts";
import { renderPage } from "./page.ts";
import { toStory } from "./story.ts";

export interface ReportOptions {
  out?: string;
}

export async function report(path: string, options: ReportOptions, host: Host): Promise<number> {
  const source = await readSource(path, host);
  const stored = readStored(source);
  const { base, name } = path === STANDARD ? { base: "Conversation", name: "report" } : parse(path);
  const out = options.out ?? `${name}.html`;
  await writeResult(out, pageOf(stored, base, source.name), host, source);

  const err = new Printer(host.stderr, host.env);
  for (const remark of stored.remarks) err.line(["dim", remark]);
  if (out !== STANDARD) new Printer(host.stdout, host.env).line(out);
  return EXIT.ok;
}

function pageOf({ entries, messages, remarks }: Stored, title: string, name: string): string {
  const imported: Entry = { type: "import", messages, changes: [], calls: 0, turnCalls: 0, at: 0 };
  try {
    return renderPage(toStory(entries ?? [imported]), { title, remarks });
  } catch (error) {
    // Replaying a journal reads only some fields of an entry, so others may turn out damaged here.
    throw new Mistake(`${name} holds a damaged entry or block: ${messageOf(error)}.`, { cause: error });
  }
}
