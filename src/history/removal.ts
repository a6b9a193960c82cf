/** The one place that knows what else must go when a block goes. */
import {
  type Block,
  blocksOf,
  callerId,
  isBlankText,
  isServerResult,
  isThinking,
  type Message,
  pairId,
} from "../protocol/blocks.ts";

/** Hides the block at a position, or shows another in its place. */
export interface BlockEdit {
  message: number;
  block: number;
  replacement?: Block;
}

export type BlockFilter = (block: Block, message: number, index: number) => boolean;

/**
 * Every block that must be hidden, in order, so that the targets are gone and the rest is as valid
 * as it was:
 * - a call goes with its result, by id and across messages, and with the calls that its code made;
 * - no message is left ending in thinking (R25) or holding only whitespace (R13);
 * - a system message goes if it loses its place (R29).
 *
 * `messages` may be the end of a view that starts at `offset`.
 */
export function planRemoval(messages: readonly Message[], isTarget: BlockFilter, offset = 0): BlockEdit[] {
  const rows = messages.map(blocksOf);
  const ids = new Set<string | undefined>();
  const hide = (block: Block): void => {
    const id = pairId(block);
    if (id !== undefined) ids.add(id);
  };
  const hidden = rows.map((blocks, row) =>
    blocks.map((block, index) => {
      const goes = isTarget(block, offset + row, index);
      if (goes) hide(block);
      return goes;
    }),
  );
  // A result may be the target, and it comes after the calls that its call's code made.
  for (const blocks of rows) for (const block of blocks) if (ids.has(callerId(block))) hide(block);

  const left: Block[][] = Array(rows.length);
  let followerWent = false;
  for (let row = rows.length - 1; row >= 0; row--) {
    const blocks = rows[row] as Block[];
    const flags = hidden[row] as boolean[];
    blocks.forEach((block, index) => {
      flags[index] ||= ids.has(pairId(block));
    });
    // A reply may end in thinking while another part of it follows, but not once that part has gone.
    const isTouched: boolean = flags.includes(true) || (followerWent && messages[row]?.role !== "user");
    if (isTouched) hideRemnants(blocks, flags);
    const rest = blocks.filter((_, index) => !flags[index]);
    left[row] = rest;
    followerWent = isTouched && rest.length === 0;
  }

  if (hidden.some((flags) => flags.includes(true)))
    hideStrandedSystemMessages(messages, left, hidden, offset);
  return hidden.flatMap((flags, row) =>
    flags.flatMap((goes, block) => (goes ? { message: offset + row, block } : [])),
  );
}

function hideRemnants(blocks: readonly Block[], flags: boolean[]): void {
  let last = flags.lastIndexOf(false);
  while (last >= 0 && isThinking(blocks[last] as Block)) {
    flags[last] = true;
    last = flags.lastIndexOf(false, last);
  }
  if (blocks.every((block, index) => flags[index] || isBlankText(block))) flags.fill(true);
}

function hideStrandedSystemMessages(
  messages: readonly Message[],
  left: Block[][],
  hidden: boolean[][],
  offset: number,
): void {
  const shown = messages.map(({ role }, row) => ({ role, blocks: left[row] as Block[] }));
  for (const row of strandedSystemMessages(shown, offset > 0)) (hidden[row] as boolean[]).fill(true);
}

/**
 * R29: a run of system messages follows a user message or a server result, and is last or precedes
 * an assistant message. One that changes tools follows a user message (R30). With `startsMidway`,
 * whatever precedes the list is taken to be in order.
 */
export function strandedSystemMessages(
  messages: readonly { role: Message["role"]; blocks: readonly Block[] }[],
  startsMidway = false,
): number[] {
  const stranded: number[][] = [];
  let run: number[] = [];
  let followsUser = startsMidway;
  let followsResult = false;
  let fits = true;
  messages.forEach(({ role, blocks }, place) => {
    const last = blocks.at(-1);
    if (!last) return;
    if (role === "system") {
      run.push(place);
      fits &&= followsUser || (followsResult && !blocks.some(isToolChange));
      return;
    }
    if (!fits || role === "user") stranded.push(run);
    run = [];
    fits = true;
    followsUser = role === "user";
    followsResult = isServerResult(last);
  });
  if (!fits) stranded.push(run);
  return stranded.flat();
}

export function isToolChange(
  block: Block,
): block is Extract<Block, { type: "tool_addition" | "tool_removal" }> {
  return block.type === "tool_addition" || block.type === "tool_removal";
}

/** The messages after the edits, null where nothing is left. Untouched ones are the same objects. */
export function applyEdits(
  messages: readonly Message[],
  edits: readonly BlockEdit[],
  offset = 0,
): (Message | null)[] {
  const touched = new Map<number, (Block | undefined)[]>();
  for (const { message, block, replacement } of edits) {
    const row = message - offset;
    const blocks = touched.get(row) ?? [...blocksOf(messages[row] as Message)];
    blocks[block] = replacement;
    touched.set(row, blocks);
  }
  return messages.map((message, row) => {
    const content = touched.get(row)?.filter((block) => block !== undefined);
    if (!content) return message;
    return content.length > 0 ? ({ ...message, content } as Message) : null;
  });
}

export function removeBlocks(messages: readonly Message[], isTarget: BlockFilter): Message[] {
  return applyEdits(messages, planRemoval(messages, isTarget)).filter((message) => message !== null);
}

/** Whether thinking stays behind the first of the edits, and so loses the prefix that it was signed against. */
export function unbindsThinking(
  messages: readonly Message[],
  edits: readonly BlockEdit[],
  offset = 0,
): boolean {
  const first = edits[0] as BlockEdit;
  return applyEdits(messages, edits, offset).some((message, row) => {
    if (!message || offset + row < first.message) return false;
    return blocksOf(message)
      .slice(offset + row === first.message ? first.block : 0)
      .some(isThinking);
  });
}
