/** The ways in which stored histories get damaged. Each changes `messages` in place; `pick` chooses where. */
import fc from "fast-check";
import { A, advice, answer, call, S, text, thought, toolChange, U, use } from "./builders.ts";
import { validHistories } from "./valid-histories.ts";

type Damage = (messages, pick: (count: number) => number) => unknown;

/** Damage to a message's blocks, given with the index of one of them. */
function inContent(change: (content, index: number, pick, messages) => unknown): Damage {
  return (messages, pick) => {
    const message = messages[pick(messages.length)];
    if (!message) return;
    if (!Array.isArray(message.content)) message.content = message.content ? [text(message.content)] : [];
    change(message.content, pick(message.content.length), pick, messages);
  };
}

function inBlock(type: RegExp, change: (block, blocks) => unknown): Damage {
  return (messages, pick) => {
    const blocks = messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
    const fitting = blocks.filter((block) => type.test(block.type));
    if (fitting.length > 0) change(fitting[pick(fitting.length)], blocks);
  };
}

const addMessage =
  (make): Damage =>
  (messages, pick) =>
    messages.splice(pick(messages.length + 1), 0, make());
const addBlock = (make) =>
  inContent((content, _, pick) => content.splice(pick(content.length + 1), 0, make()));

function changeId(block, blocks, id: string) {
  const old = block.id;
  for (const other of blocks) if (other.tool_use_id === old) other.tool_use_id = id;
  block.id = id;
}

export const DAMAGES: Record<string, Damage> = {
  trimHead: (messages, pick) => messages.splice(0, pick(messages.length)),
  trimTail: (messages, pick) => messages.splice(pick(messages.length) + 1),
  loseMessage: (messages, pick) => messages.splice(pick(messages.length), 1),
  storeTwice: (messages, pick) => {
    const at = pick(messages.length);
    messages.splice(at, 0, ...structuredClone(messages.slice(at, at + 1 + pick(2))));
  },
  moveMessage: (messages, pick) =>
    messages.splice(pick(messages.length), 0, ...messages.splice(pick(messages.length), 1)),
  queuedInput: addMessage(() => U("User queued.")),
  emptyReply: addMessage(() => A()),
  emptyInput: addMessage(() => ({ role: "user", content: "" })),
  blankInput: addMessage(() => U(" \n")),
  blankReply: addMessage(() => A(" ")),
  onlyThought: addMessage(() => A(" ", thought())),
  straySystem: addMessage(() => S("User reminder.")),
  strayToolChange: addMessage(() => S(toolChange())),
  wholeResponse: addMessage(() => ({ ...A("Reply whole."), id: "msg_1", type: "message", usage: {} })),
  loseBlock: inContent((content, index) => content.splice(index, 1)),
  cutOff: inContent((content, index) => content.splice(index)),
  repeatBlock: inContent((content, index) =>
    content.splice(index, 0, ...structuredClone(content.slice(index, index + 1))),
  ),
  reverse: inContent((content) => content.reverse()),
  sortByKind: inContent((content) => content.sort((a, b) => a.type.localeCompare(b.type))),
  moveBlock: inContent((content, index, pick, messages) => {
    const target = messages[pick(messages.length)];
    if (target.role !== "system" && Array.isArray(target.content))
      target.content.splice(pick(target.content.length + 1), 0, ...content.splice(index, 1));
  }),
  split: inContent((content, index, _, messages) => {
    const at = messages.findIndex((message) => message.content === content);
    messages.splice(at + 1, 0, { role: messages[at].role, content: content.splice(index) });
  }),
  emptyText: addBlock(() => text("")),
  blankText: addBlock(() => text(" ")),
  strayThought: addBlock(() => thought()),
  strayCall: addBlock(() => call("stray")),
  strayAdvice: addBlock(() => advice("stray")),
  strayUse: addBlock(() => use("stray")),
  strayAnswer: addBlock(() => answer("stray")),
  answeredServerCall: addBlock(() => ({ ...answer("wrong"), tool_use_id: "srvtoolu_n1" })),
  unsigned: inBlock(/^thinking$/, (block) => Object.assign(block, { signature: "" })),
  lostThinkingField: inBlock(/^thinking$/, (block) => delete block.thinking),
  lostAdvice: inBlock(/^advisor_tool_result$/, (block) => delete block.content),
  bookkeeping: inBlock(/^text$|tool_use$/, (block) => Object.assign(block, { index: 1 })),
  trailingSpace: inBlock(/^text$/, (block) => Object.assign(block, { text: `${block.text}\n` })),
  cited: inBlock(/^text$/, (block) => Object.assign(block, { citations: [{ type: "char_location" }] })),
  halfEmoji: inBlock(/^text$/, (block) => Object.assign(block, { text: `${block.text}\ud83d` })),
  halfEmojiInThought: inBlock(/^thinking$/, (block) => Object.assign(block, { thinking: "\ud83d" })),
  inputAsText: inBlock(/^(server_)?tool_use$/, (block) =>
    Object.assign(block, { input: JSON.stringify(block.input) }),
  ),
  foreignId: inBlock(/^(server_)?tool_use$/, (block, blocks) => changeId(block, blocks, `call.${block.id}`)),
  reusedId: inBlock(/tool_use$/, (block, blocks) => changeId(block, blocks, blocks.find(({ id }) => id).id)),
  errorFlag: inBlock(/^tool_result$/, (block) => Object.assign(block, { is_error: true })),
  emptyError: inBlock(/^tool_result$/, (block) =>
    Object.assign(block, { is_error: true, content: [text("")] }),
  ),
};

const damages = fc.tuple(
  fc.constantFrom(...Object.keys(DAMAGES)),
  fc.array(fc.nat(999), { minLength: 5, maxLength: 5 }),
);

export function damagedHistories(most: number) {
  return fc
    .tuple(validHistories, fc.array(damages, { minLength: 1, maxLength: most, size: "max" }))
    .map(([valid, plan]) => {
      const messages = structuredClone(valid);
      for (const [name, numbers] of plan) {
        let drawn = 0;
        DAMAGES[name](messages, (count) => numbers[drawn++ % numbers.length] % Math.max(count, 1));
      }
      return messages;
    });
}
