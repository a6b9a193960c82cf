/**
 * A transcript, retold in the order in which a reader expects it. The transcript records a consult the
 * moment it ends, ahead of the response that holds it, so what happens during a request is held back
 * until that response is told.
 */

import { keptBlocksOf } from "../../history/entries.ts";
import type { Block, Charge, Consult, Entry, Message, Outcome, Usage } from "../../index.ts";
import { blocksOf, isAdvisorCall, isServerCall, isServerResult, isToolCall } from "../../protocol/blocks.ts";
import { readAdvice } from "../../protocol/consult.ts";
import { isRecord } from "../../protocol/json.ts";
import { addCharges, NO_USAGE } from "../../protocol/usage.ts";
import { consultMoment, entryMoment, type Moment, outputMoment, wordsOf } from "./moments.ts";

export interface Turn {
  /** From 1. */
  number: number;
  prompt: string;
  moments: Moment[];
  charges: Charge[];
  /** Absent for messages that came without a journal. */
  span?: { from: number; to: number };
  status?: Outcome["status"] | "unfinished";
}

/** One request, and what followed from it. */
export interface Request {
  turn: number;
  moments: Moment[];
  charges: Charge[];
  /** The size of the executor's prompt by the end of it. */
  contextTokens?: number;
  at?: number;
}

export interface Story {
  turns: Turn[];
  requests: Request[];
  usage: Usage;
}

type Response = Extract<Entry, { type: "response" }>;

export function toStory(entries: readonly Entry[]): Story {
  const teller = new Teller();
  for (const entry of entries) teller.hear(entry);
  return teller.finish();
}

class Teller {
  readonly #turns: Turn[] = [];
  readonly #requests: Request[] = [];
  /** Calls that await their result, by id. */
  readonly #calls = new Map<string, Moment>();
  /** What has happened since the request that is under way, if one is. */
  #held: Entry[] | undefined;
  #now: number | undefined;

  hear(entry: Entry): void {
    if (entry.type === "response") this.#tellResponse(entry);
    else if (this.#held && entry.type !== "request" && entry.type !== "input") this.#held.push(entry);
    else {
      this.#release();
      this.#tell(entry);
    }
  }

  finish(): Story {
    this.#release();
    const charges = this.#requests.flatMap((request) => request.charges);
    return { turns: this.#turns, requests: this.#requests, usage: addCharges(NO_USAGE, charges) };
  }

  get #turn(): Turn {
    return this.#turns.at(-1) ?? this.#beginTurn("");
  }

  #tell(entry: Entry): void {
    this.#now = entry.type === "import" ? undefined : entry.at;
    switch (entry.type) {
      case "import":
        for (const message of entry.messages) this.#tellMessage(message);
        return;
      case "input":
        this.#beginTurn(wordsOf(entry.message.content));
        break;
      case "request":
        this.#beginRequest();
        this.#turn.status = "unfinished";
        this.#held = [];
        break;
      case "consult":
        this.#tellConsult(entry.consult);
        break;
      case "toolResult":
        this.#tellBlock(entry.result);
        break;
      case "end":
        this.#turn.status = entry.outcome.status;
    }
    this.#add(entryMoment(entry));
    const { span } = this.#turns.at(-1) ?? {};
    if (span && entry.type === "end") span.to = entry.at;
  }

  #tellResponse(response: Response): void {
    const { role, message, charges, contextTokens, failure, paused, at } = response;
    this.#now = at;
    const request = this.#held ? (this.#requests.at(-1) as Request) : this.#beginRequest();
    Object.assign(request, { charges, contextTokens });
    this.#turn.charges.push(...charges);
    if (this.#turn.span) this.#turn.span.to = at;

    const kept = new Set(keptBlocksOf(response));
    const advisorCharges = charges.filter((charge) => charge.role === "advisor");
    for (const block of role === "executor" ? (message?.content ?? []) : []) {
      const consult = block.type === "advisor_tool_result" && this.#takeConsult(block.tool_use_id);
      if (consult) this.#tellConsult(consult, consult.errorCode ? undefined : advisorCharges.shift());
      else if (kept.has(block)) this.#tellBlock(block);
      else if (block.type === "text") this.#add({ kind: "discarded", text: block.text });
    }
    if (paused) this.#add({ kind: "pause", headline: "The API paused the turn" });
    if (failure && failure.kind !== "aborted") {
      const status = failure.status ? ` (HTTP ${failure.status})` : "";
      this.#add({ kind: "error", headline: `The ${role}'s request failed: ${failure.kind}${status}` });
    }
    this.#release();
  }

  #tellMessage(message: Message): void {
    const blocks = blocksOf(message);
    if (message.role === "assistant") {
      this.#beginRequest();
      for (const block of blocks) this.#tellBlock(block);
      return;
    }
    const input = blocks.filter((block) => !("tool_use_id" in block));
    for (const block of blocks) if ("tool_use_id" in block) this.#tellBlock(block);
    if (input.length === 0) return;
    if (message.role === "user") this.#beginTurn(wordsOf(input));
    else this.#add({ kind: "note", headline: "System message", text: wordsOf(input) });
  }

  #tellBlock(block: Block): void {
    if (isAdvisorCall(block)) return;
    if (block.type === "advisor_tool_result" && isRecord(block.content)) {
      this.#add(consultMoment(readAdvice(block)));
    } else if (isToolCall(block) || isServerCall(block)) {
      const call: Moment = { kind: "tool", headline: block.name, input: wordsOf(block.input) };
      this.#calls.set(block.id, call);
      this.#add(call);
    } else if (block.type === "tool_result" || isServerResult(block)) {
      const call = this.#calls.get(block.tool_use_id);
      const result = {
        output: wordsOf(block.content),
        isFailed: "is_error" in block && block.is_error === true,
      };
      if (call?.kind === "tool") Object.assign(call, result);
      else if (!call) this.#add({ kind: "tool", headline: "A result with no call", ...result });
    } else {
      this.#add(outputMoment(block));
    }
  }

  /** A client-side consult was told as a tool call, and takes that call's place. */
  #tellConsult(consult: Consult, charge?: Charge): void {
    const moment = { ...consultMoment(consult), charge };
    const call = this.#calls.get(consult.id);
    if (call) Object.assign(call, moment, { input: undefined, output: undefined });
    else this.#add(moment);
  }

  #takeConsult(id: string): Consult | undefined {
    const held = this.#held ?? [];
    const index = held.findIndex((entry) => entry.type === "consult" && entry.consult.id === id);
    const [entry] = index < 0 ? [] : held.splice(index, 1);
    return entry?.type === "consult" ? entry.consult : undefined;
  }

  #release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const entry of held) this.#tell(entry);
  }

  #beginTurn(prompt: string): Turn {
    const at = this.#now;
    const turn: Turn = {
      number: this.#turns.length + 1,
      prompt,
      moments: prompt ? [{ kind: "user", text: prompt, at }] : [],
      charges: [],
      ...(at !== undefined && { span: { from: at, to: at }, status: "unfinished" }),
    };
    this.#turns.push(turn);
    return turn;
  }

  #beginRequest(): Request {
    const request: Request = { turn: this.#turn.number, moments: [], charges: [], at: this.#now };
    this.#requests.push(request);
    return request;
  }

  #add(moment: Moment | undefined): void {
    if (!moment) return;
    const { moments, number } = this.#turn;
    const last = moments.at(-1);
    const request = this.#requests.at(-1);
    // Citations cut one reply into many blocks.
    if (moment.kind === "reply" && last?.kind === "reply" && request?.moments.at(-1) === last) {
      last.text += moment.text as string;
      return;
    }
    moment.at = this.#now;
    moments.push(moment);
    if (request?.turn === number) request.moments.push(moment);
  }
}
