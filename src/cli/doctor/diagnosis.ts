import type { Change, Finding } from "../../index.ts";
import { counted } from "../amounts.ts";
import { STANDARD } from "../input/source.ts";
import type { Stored } from "../input/stored.ts";
import type { Printer, Span } from "../terminal/printer.ts";

type Located<T> = T & { line?: number };

/** Also the output of `--json`. */
export interface Diagnosis {
  ok: boolean;
  form: Stored["form"];
  messages: number;
  findings: Located<Finding>[];
  remarks: string[];
  changes?: Located<Change>[];
  out?: string;
}

const FORMS: Record<Stored["form"], string> = {
  messages: "an array",
  request: "a request body",
  lines: "JSON Lines",
  journal: "a journal",
};

export function printDiagnosis(printer: Printer, name: string, diagnosis: Diagnosis): void {
  const { ok, form, messages, findings, remarks, changes, out } = diagnosis;
  printer.line(["bold", name], `: ${counted(messages, "message")} in ${FORMS[form]}`);
  for (const remark of remarks) printer.line(["dim", remark]);
  printList(printer, findings, ({ problem }) => problem);

  if (ok) printer.line(["green", "The structure is valid."], " Only the API can verify signatures.");
  else
    printer.line(["red", "The API would refuse this history"], `: ${counted(findings.length, "finding")}.`);

  if (changes) {
    printList(printer, changes, ({ action }) => action);
    const made = changes.length > 0 ? counted(changes.length, "change") : "no change";
    printer.line(`Wrote ${out === STANDARD ? "standard output" : out}, with ${made}.`);
  } else if (!ok) {
    printer.line("To write a repaired copy, add --fix --out FILE.");
  }
}

function printList<T extends Located<Finding>>(
  printer: Printer,
  items: T[],
  words: (item: T) => string,
): void {
  if (items.length === 0) return;
  const lines = items.flatMap((item): Span[][] => [
    [
      ["cyan", `  ${placeOf(item)}`],
      ["dim", ` (${item.rule})`],
    ],
    [`    ${words(item)}`],
  ]);
  printer.lines([[], ...lines, []]);
}

function placeOf({ line, message, block }: Located<Finding>): string {
  return `messages[${message}]${block === undefined ? "" : `.content[${block}]`}${line ? `, line ${line}` : ""}`;
}
