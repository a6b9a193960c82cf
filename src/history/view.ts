/**
 * The view: the messages that are sent next. Each row carries what is true of the view up to and
 * including it, so a new message is judged from the last row alone, and an edit redoes only the
 * rows from its first change on.
 */
import { freeze } from "immer";
import {
  type Block,
  blocksOf,
  isAdvice,
  isAdvisorBlock,
  isAdvisorCall,
  isServerCall,
  isServerResult,
  isThinking,
  type Message,
} from "../protocol/blocks.ts";
import { type Ttl, ttlsOf } from "./cache-markers.ts";
import { type Log, lastOf, lengthOf, pushed, slice } from "./log.ts";

export interface PendingCall {
  id: string;
  isAdvisor: boolean;
  message: number;
}

export interface ViewFacts {
  hasThinking: boolean;
  hasAdvisorBlocks: boolean;
  /** Server calls with no result yet. */
  pending: readonly PendingCall[];
  /** Advice since the last user text: what the server has counted against `max_uses`. */
  uses: number;
  /** The caller's own cache breakpoints. */
  markers: readonly { message: number; block: number; ttl: Ttl }[];
}

export type View = Log<{ message: Message; facts: ViewFacts }>;

const NO_FACTS: ViewFacts = {
  hasThinking: false,
  hasAdvisorBlocks: false,
  pending: [],
  uses: 0,
  markers: [],
};

export function factsOf(view: View): ViewFacts {
  return lastOf(view)?.facts ?? NO_FACTS;
}

export function messagesOf(view: View, from = 0): Message[] {
  return slice(view, from).map((row) => row.message);
}

export function withMessage(view: View, message: Message): View {
  const position = lengthOf(view);
  let facts = factsOf(view);
  for (const [index, block] of blocksOf(message).entries()) {
    facts =
      message.role === "assistant" ? afterOutput(facts, block, position) : afterInput(facts, block, message);
    for (const ttl of ttlsOf(block)) {
      facts = { ...facts, markers: [...facts.markers, { message: position, block: index, ttl }] };
    }
  }
  return pushed(view, freeze({ message, facts }, true));
}

function afterInput(facts: ViewFacts, block: Block, { role }: Message): ViewFacts {
  const startsTurn = role === "user" && block.type !== "tool_result";
  return startsTurn && facts.uses > 0 ? { ...facts, uses: 0 } : facts;
}

function afterOutput(facts: ViewFacts, block: Block, message: number): ViewFacts {
  if (isServerCall(block)) {
    return {
      ...facts,
      hasAdvisorBlocks: facts.hasAdvisorBlocks || isAdvisorBlock(block),
      pending: [...facts.pending, { id: block.id, isAdvisor: isAdvisorCall(block), message }],
    };
  }
  if (isServerResult(block)) {
    const pending = facts.pending.filter(({ id }) => id !== block.tool_use_id);
    return { ...facts, pending, uses: facts.uses + Number(isAdvice(block)) };
  }
  return isThinking(block) && !facts.hasThinking ? { ...facts, hasThinking: true } : facts;
}
