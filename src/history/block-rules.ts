/** Rules that one block can break by itself. */
import {
  type AdvisorResult,
  type Block,
  isEmptyText,
  isServerCall,
  isThinking,
  isToolCall,
  isUnsignedThinking,
} from "../protocol/blocks.ts";
import { copyJson, isRecord, measure } from "../protocol/json.ts";
import { withErrorText, withoutBlankParts } from "./input.ts";
import { isToolChange } from "./removal.ts";
import { hasField } from "./shape.ts";
import { type Cell, dropping, type Fault, fault, type Row } from "./sheet.ts";

/** What stream accumulators are known to leave in blocks. Any other unknown field may be the API's own. */
const BOOKKEEPING = ["index", "partial_json", "parsed_output", "__json_buf"];
const ACCUMULATED = /^(text|thinking|redacted_thinking|compaction)$|tool_(use|result)$/;

/** Each `mend` returns the same block if the rule holds. */
const MENDS: {
  rule: string;
  problem: string;
  action: string;
  mend(block: Block, role: Row["role"]): Block;
}[] = [
  {
    rule: "R17",
    problem: "A string holds half a surrogate pair, as when text is cut inside an emoji.",
    action: "Put U+FFFD in its place.",
    mend: (block) => (measure(block).wellFormed ? block : copyJson(block)),
  },
  {
    rule: "R18",
    problem: "The block carries a field left over from streaming.",
    action: "Removed the field.",
    mend: (block) =>
      BOOKKEEPING.some((field) => hasField(block, field)) && ACCUMULATED.test(block.type)
        ? (Object.fromEntries(Object.entries(block).filter(([key]) => !BOOKKEEPING.includes(key))) as Block)
        : block,
  },
  {
    rule: "R18",
    problem: "The signed thinking has lost its `thinking` field, which is empty where thinking is hidden.",
    action: "Put the empty field back.",
    mend: (block) =>
      block.type === "thinking" && typeof block.thinking !== "string" ? { ...block, thinking: "" } : block,
  },
  {
    rule: "R35",
    problem: "A user's text cannot carry citations.",
    action: "Removed the citations.",
    mend: (block, role) => (role === "user" ? withoutCitations(block) : block),
  },
  {
    rule: "R15",
    problem: "The call's input is not an object.",
    action: "Made it an object.",
    mend: (block) =>
      (isToolCall(block) || isServerCall(block)) && !isRecord(block.input)
        ? { ...block, input: toObject(block.input) }
        : block,
  },
  {
    rule: "R13",
    problem: "The tool result holds an empty text block.",
    action: "Removed the empty text.",
    mend: (block) => (block.type === "tool_result" ? withoutBlankParts(block, isEmptyText) : block),
  },
  {
    rule: "R16",
    problem: "An error result must have content, and only text.",
    action: "Said in its text that the tool failed.",
    mend: (block) => (block.type === "tool_result" ? withErrorText(block) : block),
  },
];

export function blockFaults(rows: readonly Row[]): Fault[] {
  const faults: Fault[] = [];
  for (const row of rows) {
    for (const cell of row.cells) {
      const hopeless = hopelessBlock(cell, row);
      if (hopeless) {
        faults.push(hopeless);
        continue;
      }
      for (const { rule, problem, action, mend } of MENDS) {
        if (mend(cell.block, row.role) === cell.block) continue;
        faults.push(
          fault(rule, cell, problem, action, () => {
            cell.block = mend(cell.block, row.role);
          }),
        );
      }
    }
  }
  return faults;
}

function hopelessBlock(cell: Cell, { role }: Row): Fault | undefined {
  const { block } = cell;
  if (isEmptyText(block)) return dropping("R13", cell, "The text block is empty.");
  if (isUnsignedThinking(block)) return dropping("R34", cell, "The thinking block has no signature.");
  if (isThinking(block) && !measure(block).wellFormed) {
    return dropping("R17", cell, "Signed thinking holds half a surrogate pair, and cannot be changed.");
  }
  const isOutput = isThinking(block) || isToolCall(block) || isServerCall(block);
  // A result in the wrong message may still have its call, so the pair rules judge it.
  if (isOutput && role !== "assistant") {
    return dropping("R18", cell, `A ${block.type} block belongs in an assistant message.`);
  }
  if (isToolChange(block) && role !== "system") {
    return dropping("R18", cell, `A ${block.type} block belongs in a system message.`);
  }
  if (block.type === "document" && role === "assistant") {
    return dropping("R35", cell, "An assistant message cannot hold a document.");
  }
  if (block.type === "advisor_tool_result" && hasLostAdvice(block)) {
    return dropping("R34", cell, "The advisor's result has lost its content.");
  }
  return undefined;
}

export function withoutCitations(block: Block): Block {
  if (block.type !== "text" || !block.citations?.length) return block;
  const { citations: _, ...text } = block;
  return text;
}

function hasLostAdvice({ content }: AdvisorResult): boolean {
  return !isRecord(content) || (content.type === "advisor_redacted_result" && !content.encrypted_content);
}

/** Frameworks often store the input as the JSON text that was streamed. */
function toObject(input: unknown): object {
  if (input === undefined || input === null || input === "") return {};
  if (typeof input !== "string") return { value: input };
  try {
    const parsed: unknown = JSON.parse(input);
    return isRecord(parsed) && !measure(parsed).problem ? parsed : { value: input };
  } catch {
    return { value: input };
  }
}
