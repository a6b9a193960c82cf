import { consult, say, think } from "advisor-machine/testing";
import { expect, it } from "vitest";
import {
  ADVISOR_BETA,
  assistant,
  BINDING_BETA,
  readFile,
  redactingAdvisor,
  setUp,
  text,
  user,
} from "./harness.ts";

const defaults = { model: "claude-sonnet-5-5", system: "Be good.", tools: [redactingAdvisor, readFile] };
const BOUND = "bound to a different conversation";
const script = () => [think("Hm."), say("Yes.")];

/** Three turns that each think, and a second simulator that has seen none of them. */
async function converse(fields: object = {}, options: object = {}) {
  const { create } = setUp({ script, ...options }, { ...defaults, ...fields });
  const messages = [user("One.")];
  for (const next of ["Two.", "Three.", "Four."]) {
    messages.push(assistant(...(await create({ messages })).content), user(next));
  }
  const stranger = setUp({ script, ...options }, { ...defaults, ...fields, messages });
  const without = (...indices: number[]) => ({
    messages: messages.map((message, index) => (indices.includes(index) ? assistant("Yes.") : message)),
  });
  return { ...stranger, messages, without };
}

it("accepts thinking whose prefix differs only in form or parameters", async () => {
  const { create, messages } = await converse();
  const reply = await create({
    max_tokens: 99,
    system: [{ ...text("Be good."), cache_control: { type: "ephemeral" } }],
    tools: [redactingAdvisor, { input_schema: readFile.input_schema, name: readFile.name }],
    messages: [
      { content: "One.", role: "user" },
      ...(messages[1]?.content.map((block) => assistant(block)) ?? []),
      ...messages.slice(2),
    ],
  });
  expect(reply.stop_reason).toBe("end_turn");
});

it("R24 refuses thinking after a change to system, tools or an earlier message", async () => {
  const { create, messages } = await converse();
  await expect(create({ system: "Be bad." })).rejects.toThrow(BOUND);
  await expect(create({ tools: [readFile] })).rejects.toThrow("messages.1.content.0");
  await expect(create({ messages: messages.with(2, user("2.")) })).rejects.toThrow("messages.3.content.0");
});

it("accepts any unbroken run of thinking, and no other", async () => {
  const { create, without } = await converse();
  for (const omitted of [[1], [5], [1, 5], [1, 3, 5]]) await create(without(...omitted));
  await expect(create(without(3))).rejects.toThrow(BOUND);
});

it("keeps adjacent thinking together", async () => {
  const { create } = setUp({ script: [think("a"), think("", { redacted: true }), say("c")] }, defaults);
  const { content } = await create();
  const replay = (blocks: unknown[]) =>
    create({ messages: [user("Go."), assistant(...blocks), user("On.")] });
  await replay(content);
  await expect(replay(content.slice(1))).rejects.toThrow(BOUND);
});

it("drops stale thinking under drop_block, and signs new thinking that stays valid", async () => {
  const { create, stream, messages } = await converse();
  const changed = {
    system: "Be brief.",
    betas: [ADVISOR_BETA, BINDING_BETA],
    thinking: { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } },
  };
  const reply = await stream(changed);
  const paths = [1, 3, 5].map((index) => ({ type: "thinking_dropped", path: `messages.${index}.content.0` }));
  expect(reply.input_transformations).toMatchObject(paths);
  const next = await create({
    ...changed,
    messages: [...messages, assistant(...reply.content), user("Five.")],
  });
  expect(next.input_transformations).toMatchObject(paths);
});

it("checks the prefix only on models that do", async () => {
  const model = "claude-next";
  expect((await (await converse({ model })).create({ system: "New." })).stop_reason).toBe("end_turn");
  const checking = await converse({ model }, { models: { [model]: { checksThinking: true } } });
  await expect(checking.create({ system: "New." })).rejects.toThrow(BOUND);
});

it("R23 and R34 refuse edited thinking", async () => {
  const { create, messages, simulator } = await converse();
  for (const [index, edit] of [
    [5, { thinking: "Edited." }],
    [1, { thinking: "Edited." }],
    [5, { signature: "forged" }],
  ] as const) {
    const edited = assistant({ ...(messages[index]?.content[0] as object), ...edit }, "Yes.");
    await expect(create({ messages: messages.with(index, edited) })).rejects.toThrow(
      `messages.${index}.content.0`,
    );
  }
  expect(simulator.refusals.map(({ refusal }) => refusal?.rule)).toEqual(["R23", "R34", "R34"]);
});

it("lets another simulator go on from redacted advice, with new ids, unless it is damaged", async () => {
  const fresh = () => setUp({ script: [consult()] }, defaults);
  const { content } = await fresh().create();
  expect((await fresh().create()).content).toEqual(content);
  const messages = [user("Go."), assistant(...content), user("On.")];
  expect((await fresh().create({ messages })).content[0]).not.toEqual(content[0]);
  const damaged = JSON.parse(JSON.stringify(messages).replace("sim_", "sim_x"));
  await expect(fresh().create({ messages: damaged })).rejects.toThrow("could not be processed");
});
