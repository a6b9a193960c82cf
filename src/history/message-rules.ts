/** Rules on messages as a whole. */
import { isBlankText, isThinking, type Message } from "../protocol/blocks.ts";
import { withoutCitations } from "./block-rules.ts";
import { strandedSystemMessages } from "./removal.ts";
import { hasField } from "./shape.ts";
import { type Cell, dropping, type Fault, fault, type Group, type Row } from "./sheet.ts";

function rowFault(rule: string, row: Row, problem: string, action: string, fix: () => void): Fault {
  return { rule, message: row.message, problem, action, fix };
}

/** The fields of a response that are most often kept with it. Any other unknown field may be the API's own. */
const RESPONSE_FIELDS = ["id", "type", "model", "stop_reason", "usage"];

/** R18, for a whole response that was stored as a message. */
export function responseFaults(rows: readonly Row[]): Fault[] {
  return rows.flatMap((row) => {
    const source = row.source as Message;
    if (row.role === "system" || !RESPONSE_FIELDS.some((field) => hasField(source, field))) return [];
    return rowFault(
      "R18",
      row,
      "The message carries fields of a response.",
      "Kept its role and content.",
      () => {
        row.source = { role: source.role, content: source.content } as Message;
      },
    );
  });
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

/** R25 and R21. Thinking and whitespace may alternate at the end, so all of that tail is judged at once. */
export function endingFaults(groups: readonly Group[], willGrow: boolean): Fault[] {
  return groups.flatMap(({ role, cells }, place) => {
    const last = cells.at(-1) as Cell;
    const isFinal = !willGrow && place === groups.length - 1;
    if (role !== "assistant" || !(isFinal || isThinking(last.block))) return [];

    const problem = "The final assistant message ends in whitespace.";
    const tail = cells.slice(
      cells.findLastIndex(({ block }) => !isThinking(block) && !isBlankText(block)) + 1,
    );
    if (isThinking(last.block)) {
      const thinking = tail.filter(({ block }) => isThinking(block));
      return thinking.map((cell) => dropping("R25", cell, "The message ends in thinking."));
    }
    if (tail.length > 0) return tail.map((cell) => dropping("R21", cell, problem));
    const { block } = last;
    if (block.type !== "text" || block.text === block.text.trimEnd()) return [];
    return fault("R21", last, problem, "Trimmed it.", () => {
      last.block = { ...block, text: block.text.trimEnd() };
    });
  });
}

/** R29 and R30. The words are the caller's own, so they stay, as user text. Tool changes cannot. */
export function systemFaults(rows: readonly Row[]): Fault[] {
  const outline = rows.map(({ role, cells }) => ({ role, blocks: cells.map(({ block }) => block) }));
  return strandedSystemMessages(outline).map((place) => {
    const row = rows[place] as Row;
    const problem =
      "A system message must follow a user message, and be last or precede an assistant message.";
    return rowFault("R29", row, problem, "Made its text a user message.", () => {
      row.role = "user";
      for (const cell of row.cells) {
        if (cell.block.type === "text") cell.block = withoutCitations(cell.block);
        else cell.dropped = true;
      }
    });
  });
}
