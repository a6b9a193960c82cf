/** The rows of the timeline, and what each block and entry looks like as one. */
import { REPAIRS } from "../../../machines/wording.ts";
import type { Block, Charge, Consult, Entry, Outcome } from "../../index.ts";
import { blocksOf } from "../../protocol/blocks.ts";
import type { Advice } from "../../protocol/consult.ts";
import { isRecord } from "../../protocol/json.ts";
import {
  CLIENT_MODE_WORDS,
  capWords,
  consultWords,
  fallbackWords,
  isAdvisorError,
  retryWords,
} from "../wording.ts";

/** Each kind that is counted and marked, with its plural. */
export const MARKS = {
  consult: "consults",
  tool: "tools",
  pause: "pauses",
  error: "errors",
  retry: "retries",
  fallback: "fallbacks",
  cap: "caps",
  repair: "repairs",
} as const;

export type Mark = keyof typeof MARKS;

export interface Moment {
  kind: Mark | "user" | "reply" | "thinking" | "discarded" | "note" | "end";
  /** One line about what happened. */
  headline?: string;
  /** What somebody wrote. */
  text?: string;
  /** A tool's input and output. */
  input?: string;
  output?: string;
  isFailed?: boolean;
  charge?: Charge;
  at?: number;
}

export function consultMoment(consult: Advice & Partial<Consult>): Moment {
  const fruitless = isAdvisorError(consult) ? "error" : "note";
  return {
    kind: consult.errorCode ? fruitless : "consult",
    headline: consultWords(consult),
    text: consult.text,
  };
}

/** Content as text. What is not text, such as an image, is named. */
export function wordsOf(content: unknown): string {
  if (typeof content === "string") return content;
  if (!Array.isArray(content)) return JSON.stringify(content, null, 2) ?? "";
  return content
    .map((part: unknown) => {
      if (!isRecord(part)) return JSON.stringify(part);
      return part.type === "text" ? String(part.text) : `[${part.type}] ${part.url ?? ""}`.trim();
    })
    .join("\n");
}

/** For a block of the executor's that is neither a call nor a result. */
export function outputMoment(block: Block): Moment | undefined {
  switch (block.type) {
    case "text":
      return /\S/.test(block.text) ? { kind: "reply", text: block.text } : undefined;
    case "thinking":
      return block.thinking ? { kind: "thinking", text: wordsOf(block.thinking) } : undefined;
    case "redacted_thinking":
      return undefined;
    case "compaction":
      return { kind: "note", headline: "The context was compacted", text: wordsOf(block.content ?? "") };
    default:
      return { kind: "note", headline: `A block of type ${block.type}` };
  }
}

/** For an entry that stands by itself. Undefined for bookkeeping, and for types newer than this release. */
export function entryMoment(entry: Entry): Moment | undefined {
  switch (entry.type) {
    case "note":
      return { kind: "note", headline: "Added by the library", text: wordsOf(blocksOf(entry.message)) };
    case "retry":
      return { kind: "retry", headline: retryWords(entry) };
    case "advisor":
      return entry.reason === "update"
        ? { kind: "note", headline: "The advisor's settings were changed" }
        : { kind: "fallback", headline: fallbackWords(entry.model, entry.reason) };
    case "cap":
      return { kind: "cap", headline: capWords(entry.calls) };
    case "edit":
      return repairMoment(entry.reason);
    case "quirk":
      return entry.quirk === "refuses_server_advisor"
        ? { kind: "repair", headline: CLIENT_MODE_WORDS }
        : repairMoment(entry.quirk);
    case "containerLost":
      return repairMoment("container_lost");
    case "end":
      return entry.outcome.status === "completed"
        ? undefined
        : { kind: "end", headline: endWords(entry.outcome) };
    default:
      return undefined;
  }
}

function repairMoment(reason: keyof typeof REPAIRS): Moment {
  return { kind: "repair", headline: REPAIRS[reason] ?? reason };
}

function endWords({ status, limit, code, stopReason }: Outcome): string {
  const cause = limit ?? code ?? stopReason;
  return `The turn stopped: ${status.replace("_", " ")}${cause ? ` (${cause})` : ""}`;
}
