import { checkHistory, type Repair, repair } from "../../history/repair.ts";
import type { Finding } from "../../index.ts";
import { EXIT, Mistake } from "../exit.ts";
import type { Host } from "../host.ts";
import { readStored } from "../input/forms.ts";
import { readSource, STANDARD, writeResult } from "../input/source.ts";
import type { Stored } from "../input/stored.ts";
import { Printer } from "../terminal/printer.ts";
import { type Diagnosis, printDiagnosis } from "./diagnosis.ts";

export interface DoctorOptions {
  fix?: boolean;
  out?: string;
  json?: boolean;
}

export async function doctor(path: string, { fix, out, json }: DoctorOptions, host: Host): Promise<number> {
  if (fix && out === undefined)
    throw new Mistake("--fix needs --out FILE, since the input is never changed.");
  if (!fix && out !== undefined) throw new Mistake("--out needs --fix.");

  const source = await readSource(path, host);
  const stored = readStored(source);
  const findings = examine(stored);
  const lines = findings.length > 0 ? stored.lines() : [];
  const locate = <T extends Finding>(item: T): T => ({ ...item, line: lines[item.message] });
  const diagnosis: Diagnosis = {
    ok: findings.length === 0,
    form: stored.form,
    messages: stored.messages.length,
    findings: findings.map(locate),
    remarks: stored.remarks,
  };

  if (out !== undefined) {
    const { messages, changes } = mend(stored);
    if (messages.length === 0 && !diagnosis.ok)
      throw new Mistake(`No message of ${source.name} can be kept, so nothing was written.`);
    await writeResult(out, diagnosis.ok ? source.text : stored.rewrite(messages), host, source);
    Object.assign(diagnosis, { changes: changes.map(locate), out });
  }

  const printer = new Printer(out === STANDARD ? host.stderr : host.stdout, host.env);
  if (json) printer.json(diagnosis);
  else printDiagnosis(printer, source.name, diagnosis);
  return diagnosis.ok ? EXIT.ok : EXIT.no;
}

/** A journal is not sent as it stands: the library first closes its last turn, so that may end anywhere. */
function mend({ form, messages }: Stored): Repair {
  return repair(messages, form === "journal");
}

function examine(stored: Stored): Finding[] {
  if (stored.form !== "journal") return checkHistory(stored.messages);
  return mend(stored).changes.map(({ action: _, ...finding }) => finding);
}
