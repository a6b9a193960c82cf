/** What each entry does to a history, as an Immer recipe. It is mechanical, and decides nothing. */
import { freeze, isDraft, original } from "immer";
import {
  type Block,
  blocksOf,
  isThinking,
  isToolCall,
  type Message,
  type ToolResult,
  textOf,
} from "../protocol/blocks.ts";
import { severityOf } from "../protocol/consult.ts";
import { addCharges } from "../protocol/usage.ts";
import { type Entry, keptBlocksOf } from "./entries.ts";
import { type History, newTurn, type OpenCall, type Turn } from "./history.ts";
import { lengthOf, truncated } from "./log.ts";
import { applyEdits } from "./removal.ts";
import { factsOf, messagesOf, withMessage } from "./view.ts";

type EntryOf<Type> = Extract<Entry, { type: Type }>;

const SHALLOW = new Set(["input", "setup", "request", "response", "toolsStarted", "toolResult", "end"]);

/**
 * Whether an entry only replaces fields of the history, so that a shallow copy will do for a draft.
 * These are the entries of every step. A deeper write would throw, since all below is frozen.
 */
export function isShallow({ type }: Entry): boolean {
  return SHALLOW.has(type);
}

export function applyEntry(history: History, entry: Entry): void {
  switch (entry.type) {
    case "import":
      applyImport(history, entry);
      break;
    case "input":
      history.turn = newTurn(lengthOf(history.view));
      history.turn.wantsConsult = entry.consult === true;
      addMessage(history, entry.message);
      break;
    case "note":
      history.turn.notes.push(entry.reason);
      if (entry.reason === "ask") history.turn.wantsConsult = false;
      addMessage(history, entry.message);
      break;
    case "setup":
      history.setup = { tools: entry.tools, prefix: entry.prefix };
      history.unboundThinking = factsOf(history.view).hasThinking;
      history.cachedAt = 0;
      break;
    case "request":
      history.inFlight = { request: entry, blocks: [] };
      if (history.consulting.length > 0)
        history.consulting = history.consulting.map((call) => ({ ...call, since: entry.at }));
      setEnd(history, null);
      break;
    case "consultStarted":
      history.consulting.push({ id: entry.id, model: entry.model, since: entry.at });
      break;
    case "consult":
      applyConsult(history, entry);
      break;
    case "response":
      applyResponse(history, entry);
      break;
    case "toolsStarted":
      history.openCalls = history.openCalls.map(({ call, started, result }) => ({
        call,
        started: started || entry.ids.includes(call.id),
        result,
      }));
      setEnd(history, null);
      break;
    case "toolResult":
      applyToolResult(history, entry.result);
      break;
    case "edit":
      applyEdit(history, entry);
      break;
    case "quirk":
      history.quirks.push(entry.quirk);
      history.unboundThinking ||= entry.quirk === "checks_thinking";
      break;
    case "containerLost":
      history.container = null;
      break;
    case "retry":
      history.turn.wantsConsult ||= entry.reason === "advisor_failed";
      break;
    case "advisor":
      history.advisor = { model: entry.model, since: entry.at, unusable: entry.unusable, errors: [] };
      break;
    case "cap":
      history.cappedAt = entry.calls;
      break;
    case "end":
      setEnd(history, entry.outcome);
  }
}

function setEnd(history: History, end: Turn["end"]): void {
  if (history.turn.end !== end) history.turn = Object.assign({}, history.turn, { end });
}

function addMessage(history: History, message: Message): void {
  history.view = withMessage(plain(history).view, message);
  history.paused = false;
}

function openCallsOf(blocks: readonly Block[], started: boolean): OpenCall[] {
  return blocks.filter(isToolCall).map((call) => ({ call, started, result: null }));
}

function applyImport(history: History, { messages, calls, turnCalls }: EntryOf<"import">): void {
  history.view = messages.reduce(withMessage, plain(history).view);
  const reply = messages.slice(messages.findLastIndex(({ role }) => role !== "assistant") + 1);
  history.accepted = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  history.paused = reply.length > 0;
  // Nobody knows whether these calls ran, so they count as started.
  history.openCalls = openCallsOf(reply.flatMap(blocksOf), true);
  history.calls = calls;
  // A user message at the end is the input of the turn that `resume` would run.
  const last = messages.at(-1);
  const isInput = last?.role === "user" && blocksOf(last).every(({ type }) => type !== "tool_result");
  history.turn = { ...newTurn(messages.length - Number(isInput)), calls: turnCalls };
}

function applyConsult(history: History, { consult, blocks }: EntryOf<"consult">): void {
  history.consulting = plain(history).consulting.filter(({ id }) => id !== consult.id);
  history.turn.consults.push(consult);
  if (blocks) history.inFlight?.blocks.push(...blocks);
  if (consult.errorCode === undefined) {
    history.calls += 1;
    history.turn.calls += 1;
    history.turn.wantsConsult = false;
    history.advisor.errors = [];
  } else if (severityOf(consult.errorCode) !== "expected") {
    history.advisor.errors = [...history.advisor.errors.slice(-1), consult.errorCode];
  }
}

function applyResponse(history: History, entry: EntryOf<"response">): void {
  const { message, kept, charges, contextTokens } = entry;
  const turn = Object.assign({}, history.turn);
  history.turn = turn;
  history.inFlight = null;
  history.usage = addCharges(history.usage, charges, contextTokens);
  turn.usage = addCharges(turn.usage, charges, contextTokens);
  if (!message || entry.role === "advisor") return;

  history.accepted = lengthOf(history.view);
  history.cachedAt = entry.at;
  if (message.container) history.container = message.container.id;
  const content = keptBlocksOf(entry);
  if (content.length > 0) {
    addMessage(history, { role: "assistant", content });
    history.openCalls = openCallsOf(content, false);
    // Thinking that stood behind a block that was left out has lost part of its prefix.
    if (kept?.some((index, place) => index !== place && isThinking(content[place] as Block))) {
      history.unboundThinking = true;
    }
    turn.text += textOf(content);
    turn.responses += 1;
  }
  if (entry.failure) return;
  history.paused = entry.paused === true;
  // A response that stopped for compaction has not answered the wish, and has summed up the asking.
  const isWished = turn.wantsConsult || (turn.notes.includes("ask") && turn.consults.length === 0);
  turn.wantsConsult = isWished && message.stop_reason === "compaction";
}

/** Results join the view together, in the order of their calls, whatever order they finished in. */
function applyToolResult(history: History, result: ToolResult): void {
  const openCalls = history.openCalls.map((open) =>
    open.call.id === result.tool_use_id ? { call: open.call, started: open.started, result } : open,
  );
  const results = openCalls.map((open) => open.result);
  const isComplete = results.every((each) => each !== null);
  history.openCalls = isComplete ? [] : openCalls;
  if (isComplete) addMessage(history, { role: "user", content: results });
}

function applyEdit(history: History, { edits, unbindsThinking }: EntryOf<"edit">): void {
  const from = (edits[0] as { message: number }).message;
  const { accepted, paused, turn } = history;
  const before = messagesOf(plain(history).view, from);
  const after = applyEdits(before, edits, from);
  const shift = (position: number): number =>
    position - after.filter((message, index) => !message && from + index < position).length;

  let view = truncated(plain(history).view, from);
  for (const message of after) if (message) view = withMessage(view, message);
  history.view = isDraft(history) ? freeze(view, true) : view;
  history.accepted = shift(accepted);
  turn.start = shift(turn.start);
  history.paused = paused && after.at(-1) === before.at(-1);
  history.edits += 1;
  history.unboundThinking = (history.unboundThinking || unbindsThinking) && factsOf(view).hasThinking;
}

/** For reading parts that this entry has not changed yet: every read through a draft makes another draft. */
function plain(history: History): History {
  return isDraft(history) ? (original(history as object) as History) : history;
}
