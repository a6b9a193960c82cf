/** Rules on messages as a whole. */
import { isBlankText, isThinking } from "../protocol/blocks.ts";
import { strandedSystemMessages } from "./removal.ts";
import { type Cell, dropping, type Fault, fault, type Group, type Row } from "./sheet.ts";

function rowFault(rule: string, row: Row, problem: string, action: string, fix: () => void): Fault {
  return { rule, message: row.message, problem, action, fix };
}

/** R12 and R13. An empty last assistant message is allowed, unless more will follow it. */
export function emptyFaults(rows: readonly Row[], willGrow: boolean): Fault[] {
  return rows.flatMap((row, place) => {
    if (!row.cells.every(({ block }) => isBlankText(block))) return [];
    const isEmpty = row.cells.length === 0;
    const mayBeEmpty =
      row.role === "system" || (row.role === "assistant" && place === rows.length - 1 && !willGrow);
    if (isEmpty && mayBeEmpty) return [];
    const problem = isEmpty ? "The message is empty." : "The message holds only blank text.";
    return rowFault(isEmpty ? "R12" : "R13", row, problem, "Removed the message.", () => {
      row.dropped = true;
    });
  });
}

/** R25 and R21. */
export function endingFaults(groups: readonly Group[], willGrow: boolean): Fault[] {
  return groups.flatMap(({ role, cells }, place) => {
    if (role !== "assistant") return [];
    const trailing = cells.slice(cells.findLastIndex(({ block }) => !isThinking(block)) + 1);
    if (trailing.length > 0)
      return trailing.map((cell) => dropping("R25", cell, "The message ends in thinking."));
    if (willGrow || place < groups.length - 1) return [];

    const blank = cells.slice(cells.findLastIndex(({ block }) => !isBlankText(block)) + 1);
    const problem = "The final assistant message ends in whitespace.";
    if (blank.length > 0) return blank.map((cell) => dropping("R21", cell, problem));
    const last = cells.at(-1) as Cell;
    const { block } = last;
    if (block.type !== "text" || block.text === block.text.trimEnd()) return [];
    return fault("R21", last, problem, "Trimmed it.", () => {
      last.block = { ...block, text: block.text.trimEnd() };
    });
  });
}

/** R29. The words are the caller's own, so they stay, as user text. Tool changes cannot. */
export function systemFaults(rows: readonly Row[]): Fault[] {
  const outline = rows.map(({ role, cells }) => ({ role, last: cells.at(-1)?.block }));
  return strandedSystemMessages(outline).map((place) => {
    const row = rows[place] as Row;
    const problem =
      "A system message must follow a user message, and be last or precede an assistant message.";
    return rowFault("R29", row, problem, "Made its text a user message.", () => {
      row.role = "user";
      for (const cell of row.cells) if (cell.block.type !== "text") cell.dropped = true;
    });
  });
}
