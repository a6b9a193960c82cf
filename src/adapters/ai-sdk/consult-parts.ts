/**
 * Consults as the AI SDK shows them: a dynamic, provider-executed call of `advisor`, whose result is our
 * `Consult`. Each goes through the provider as a stand-in pair of blocks, which keeps its place in the
 * stream, and gets its real result on the other side.
 */
import { ADVISOR_NAME, type Block, isAdvisorBlock } from "../../protocol/blocks.ts";
import type { Consult } from "../../protocol/consult.ts";
import type { TurnRecord } from "../host/record.ts";

/** The result of a call that stands beside client calls. The advisor runs in the next step, under the same id. */
export interface DeferredConsult {
  id: string;
  model: string;
  deferred: true;
}

/** The provider refuses a whole response that holds any other kind. Those stay in the record alone. */
const READABLE =
  /^(text|thinking|redacted_thinking|compaction|(server_|mcp_)?tool_use|(web_search|web_fetch|mcp|tool_search|(bash_|text_editor_)?code_execution)_tool_result)$/;

export class ConsultParts {
  /** By id. With advice comes a record, so that it survives a stream that is stopped later. */
  readonly outcomes = new Map<string, { result: Consult | DeferredConsult; record?: TurnRecord }>();
  readonly #standIns = new WeakSet<Block>();

  /** Whether the provider gets to see this block. */
  takes(block: Block): boolean {
    return this.#standIns.has(block) || (READABLE.test(block.type) && !isAdvisorBlock(block));
  }

  start(id: string, model: string): Block {
    this.outcomes.set(id, { result: { id, model, deferred: true } });
    return this.callOf(id);
  }

  finish(consult: Consult, record: TurnRecord | undefined): Block {
    this.outcomes.set(consult.id, { result: { ...consult }, record });
    return this.resultOf(consult.id);
  }

  callOf(id: string): Block {
    return this.#standIn({ type: "server_tool_use", id, name: ADVISOR_NAME, input: {} });
  }

  resultOf(id: string): Block {
    return this.#standIn({
      type: "advisor_tool_result",
      tool_use_id: id,
      content: { type: "advisor_result", text: "" },
    });
  }

  #standIn(block: Block): Block {
    this.#standIns.add(block);
    return block;
  }
}
