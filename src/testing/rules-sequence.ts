/**
 * Rules on the order of blocks, checked one block at a time so that a thread pays only for what is new.
 * Neighbouring messages of one role count as one, in the rules and in the indices of their messages.
 * The first violation is kept rather than thrown, because a later compaction block forgives it.
 */
import type { Violation } from "./api-failure.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Block, isServerCall, isServerResult, isThinking, type WireMessage } from "./wire.ts";

const BLANK = "messages: text content blocks must contain non-whitespace text";

export class Sequence {
  violation: Violation | undefined;
  role: WireMessage["role"] | undefined;
  /** The index of the current merged message. */
  message = -1;
  lastAssistantMessage = -1;
  last: Block | undefined;
  /** Server calls that have no result yet, by id. */
  readonly pending = new Map<string, Block>();
  readonly callIds = new Set<string>();

  readonly #endpoint: Endpoint;
  readonly #unanswered = new Set<string>();
  #previousRole: WireMessage["role"] | undefined;
  #block = -1;
  #blank = false;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** Where the latest block is. */
  get path(): string {
    return `messages.${this.message}.content.${this.#block}`;
  }

  report(rule: string, message: string): void {
    this.violation ??= { rule, message };
  }

  open(role: WireMessage["role"]): void {
    if (role === this.role) return;
    this.violation ??= this.closingViolation();
    if (role !== "user" || this.role !== "assistant") this.violation ??= this.unansweredViolation();
    if (role === "system") this.#checkTurnMayEnd();
    const afterResult = this.last !== undefined && isServerResult(this.last);
    if (
      role === "system" ? this.role !== "user" && !afterResult : this.role === "system" && role === "user"
    ) {
      const index = role === "system" ? this.message + 1 : this.message;
      const place = "must follow a user message and be last or precede an assistant message";
      this.report("R29", `messages.${index}: a \`system\` message ${place}`);
    }
    this.#previousRole = this.role;
    this.role = role;
    this.message++;
    this.#block = -1;
    this.#blank = false;
    if (role === "assistant") this.lastAssistantMessage = this.message;
  }

  add(block: Block): void {
    this.#block++;
    this.last = block;
    this.#checkText(block);
    if (block.type === "tool_result") this.#answerClientCall(block);
    else if (this.role === "user") this.#checkTurnMayEnd();
    else if (block.type === "tool_use" || isServerCall(block)) this.#call(block);
    else if (isServerResult(block)) this.#answerServerCall(block);
    else if (this.role === "system" && block.type !== "text" && this.#previousRole === "assistant") {
      this.report("R30", `${this.path}: tools cannot be changed until the paused turn has been resumed`);
    }
  }

  /** Drops all that came before a compaction block. */
  forget(): void {
    this.violation = undefined;
    this.pending.clear();
    this.#unanswered.clear();
  }

  /** What is wrong if the current message ends here. */
  closingViolation(): Violation | undefined {
    if (this.#blank) return { rule: "R13", message: BLANK };
    if (this.role !== "assistant" || !this.last || !isThinking(this.last)) return undefined;
    const message = `messages.${this.message}: The final block in an assistant message cannot be \`thinking\`.`;
    return { rule: "R25", message };
  }

  /** What is wrong if no more client results come. */
  unansweredViolation(rule = "R10"): Violation | undefined {
    if (this.#unanswered.size === 0) return undefined;
    const message =
      `messages.${this.lastAssistantMessage}: \`tool_use\` ids were found without \`tool_result\` blocks ` +
      `immediately after: ${[...this.#unanswered].join(", ")}. Each \`tool_use\` block must have a ` +
      "corresponding `tool_result` block in the next message.";
    return { rule, message };
  }

  #checkText({ type, text = "" }: Block): void {
    const blank = type === "text" && !/\S/.test(text);
    this.#blank = blank && (this.#blank || this.#block === 0);
    if (!blank) return;
    if (text === "") this.report("R13", "messages: text content blocks must be non-empty");
    if (this.#endpoint.acceptsBlankText === false) this.report("R13", BLANK);
  }

  #checkTurnMayEnd(): void {
    this.violation ??= this.unansweredViolation();
    const [call] = this.pending.values();
    if (!call) return;
    const name = call.type === "mcp_tool_use" ? "mcp" : call.name;
    const missing = `was found without a corresponding \`${name}_tool_result\` block`;
    this.report(
      "R8",
      `messages.${this.lastAssistantMessage}: \`${name}\` tool use with id \`${call.id}\` ${missing}`,
    );
  }

  #call(block: Block): void {
    const { type, id = "" } = block;
    const client = type === "tool_use";
    if (this.callIds.has(id)) {
      this.report(
        "R14",
        `${this.path}: \`${type}\` ids must be unique${client ? "" : " per assistant turn"}`,
      );
    }
    this.callIds.add(id);
    if (client) this.#unanswered.add(id);
    else this.pending.set(id, block);
  }

  #answerClientCall(block: Block): void {
    if (this.#unanswered.delete(block.tool_use_id ?? "")) return;
    this.#reportOrphan("R11", block, "`tool_use` block in the previous message");
  }

  #answerServerCall(block: Block): void {
    this.violation ??= this.unansweredViolation("R38");
    if (this.pending.delete(block.tool_use_id ?? "")) return;
    this.#reportOrphan("R9", block, "`server_tool_use` block before it");
  }

  #reportOrphan(rule: string, { type, tool_use_id }: Block, call: string): void {
    const found = `unexpected \`tool_use_id\` found in \`${type}\` blocks: ${tool_use_id}`;
    this.report(rule, `${this.path}: ${found}. Each \`${type}\` block must have a corresponding ${call}.`);
  }
}
