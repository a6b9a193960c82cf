/**
 * A request as the server has read it so far. The history goes in block by block, then the response as it is
 * written, then, in a thread, the next request's messages: the same code verifies, signs and measures them all.
 */
import { digest } from "./digest.ts";
import { type Behaviour, behaviourOf, type Endpoint } from "./endpoint.ts";
import { essenceOf, Layout, markersOf } from "./layout.ts";
import { isDamagedAdvice } from "./rules-blocks.ts";
import { Sequence } from "./rules-sequence.ts";
import { ThinkingChain } from "./thinking-chain.ts";
import { countTokens } from "./tokens.ts";
import { Turn } from "./turn.ts";
import {
  ADVISOR_TOOL,
  type Block,
  isAdvisorCall,
  isThinking,
  toBlocks,
  type WireMessage,
  type WireRequest,
  type WireTool,
} from "./wire.ts";

const ADVISOR_DEFINITION_TOKENS = 1000;
const BOUND_ELSEWHERE =
  "The block is bound to a different conversation. Remove the block, or set " +
  '`thinking.block_binding.prefix_mismatch_behavior` to "drop_block".';

export class Prompt {
  readonly executor: Behaviour;
  readonly sequence: Sequence;
  readonly layout = new Layout();
  readonly turn = new Turn();
  /** The tools by name, and the names of those that a system message has removed. */
  readonly tools = new Map<string, WireTool>();
  readonly removedTools = new Set<string>();
  /** The transcript at each call of the advisor, for the advisor's cache. */
  readonly consulted: { key: string; tokens: number }[] = [];
  /** The paths of the thinking blocks that `drop_block` dropped. */
  readonly dropped: string[] = [];
  /** The first thinking block whose text is not what was signed. */
  modified: { message: number; path: string } | undefined;
  /** A digest of the system prompt, the tools and every block but thinking. */
  prefix = "";
  /** A digest of the latest input and the latest output, by which a pause is recognised. */
  ending = "";

  readonly #endpoint: Endpoint;
  readonly #thinking: ThinkingChain;
  readonly #onMismatch: string | undefined;
  readonly #head: { prefix: string; length: number };
  #input = "";

  constructor(request: WireRequest, endpoint: Endpoint) {
    const { block_binding, ...thinking } = request.thinking ?? { type: "adaptive" };
    this.executor = behaviourOf(request.model, endpoint);
    this.sequence = new Sequence(endpoint);
    this.#endpoint = endpoint;
    this.#thinking = new ThinkingChain(endpoint);
    this.#onMismatch = block_binding?.prefix_mismatch_behavior;

    this.layout.dependOn(request.model);
    for (const tool of request.tools ?? []) this.#define(tool);
    this.layout.dependOn(request.speed);
    for (const block of toBlocks(request.system)) this.#extend("instructions", block);
    this.layout.dependOn(request.tool_choice ?? { type: "auto" }, thinking, request.output_config);
    this.#head = { prefix: this.prefix, length: this.layout.prefixes.length };
  }

  read(messages: readonly WireMessage[]): void {
    for (const [index, { role, content }] of messages.entries()) {
      const blocks = toBlocks(content);
      const mayBeEmpty = role === "system" || (role === "assistant" && index === messages.length - 1);
      if (blocks.length === 0 && mayBeEmpty) continue;
      this.open(role);
      if (blocks.length === 0) {
        const rule =
          "all messages must have non-empty content except for the optional final assistant message";
        this.sequence.report("R12", `messages.${this.sequence.message}: ${rule}`);
      }
      for (const block of blocks) this.add(role, block);
    }
  }

  open(role: WireMessage["role"]): void {
    this.sequence.open(role);
    if (role === "assistant") this.turn.responses++;
  }

  add(role: WireMessage["role"], block: Block): void {
    if (block.type === "compaction" && block.content) this.#forget();
    this.sequence.add(block);
    this.turn.add(role, block);
    if (isThinking(block)) {
      this.#think(block);
      return;
    }
    const content = this.#extend(role, block);
    if (role !== "assistant") this.#input = content;
    this.ending = this.#input + content;
    if (isAdvisorCall(block)) this.consulted.push({ key: this.prefix, tokens: this.layout.tokens });
    if (block.type === "tool_addition" || block.type === "tool_removal") this.#changeTools(block);
    if (isDamagedAdvice(block, this.#endpoint)) {
      this.sequence.report(
        "R34",
        `${this.sequence.path}: Advisor tool result content could not be processed.`,
      );
    }
  }

  /** The signature of a thinking block that comes next. */
  sign(text: string): string {
    return this.#thinking.sign(text, this.prefix);
  }

  /** The tool of this name, if the executor may call it now. */
  offered(name: string): WireTool | undefined {
    const tool = this.removedTools.has(name) ? undefined : this.tools.get(name);
    return tool?.type === ADVISOR_TOOL && this.#endpoint.knowsAdvisor === "ignores" ? undefined : tool;
  }

  #define(tool: WireTool): void {
    if (tool.name) this.tools.set(tool.name, tool);
    if (tool.defer_loading) return;
    const essence = essenceOf(tool);
    const content = digest(essence);
    const tokens =
      tool.type === ADVISOR_TOOL ? ADVISOR_DEFINITION_TOKENS : countTokens(JSON.stringify(essence));
    this.prefix = digest(this.prefix, content);
    this.layout.add("tool", content, tokens, [tool.cache_control]);
  }

  #extend(role: string, block: Block): string {
    const essence = essenceOf(block);
    const content = digest(role, essence);
    this.prefix = digest(this.prefix, content);
    this.layout.add(block.type, content, countTokens(essence), markersOf(block));
    return content;
  }

  #think(block: Block): void {
    const { path, message } = this.sequence;
    const verdict = this.#thinking.verify(block, this.prefix);
    const invalid = `${path}: Invalid \`${block.type === "thinking" ? "signature" : "data"}\` in \`${block.type}\` block`;
    if (verdict === "invalid") this.sequence.report("R34", invalid);
    if (verdict === "modified") this.modified ??= { message, path };
    if (verdict === "misplaced" && this.executor.checksThinking) {
      if (this.#onMismatch === "drop_block") this.dropped.push(path);
      else this.sequence.report("R24", `${invalid}. ${BOUND_ELSEWHERE}`);
      return;
    }
    this.#thinking.keep(block, this.prefix);
    this.layout.add(block.type, digest(block), countTokens(block.thinking ?? block.data), []);
  }

  #changeTools({ type, tool }: Block): void {
    const { definition, name = definition?.name } = tool as { definition?: WireTool; name?: string };
    if (name === undefined) return;
    if (definition) this.tools.set(name, definition);
    if (!this.tools.has(name))
      this.sequence.report("R31", `${this.sequence.path}: tool \`${name}\` is not defined`);
    if (type === "tool_removal") this.removedTools.add(name);
    else this.removedTools.delete(name);
  }

  #forget(): void {
    this.sequence.forget();
    this.#thinking.forget();
    this.layout.truncate(this.#head.length);
    this.prefix = this.#head.prefix;
    this.consulted.length = 0;
    this.modified = undefined;
  }
}
