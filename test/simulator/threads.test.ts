import { breakStream, consult, fail, type SimulatorOptions, say, stop, think } from "advisor-machine/testing";
import { expect, it } from "vitest";
import { ADVISOR_BETA, assistant, readFile, setUp, user } from "./harness.ts";

const betas = [ADVISOR_BETA, "message-threads-2026-08-12"];
const after = (id?: string, fields: object = {}) => ({
  thread: { type: "continue", previous_message_id: id },
  tools: undefined,
  messages: [user("On.")],
  ...fields,
});
const setUpThread = (options: SimulatorOptions = {}) => setUp(options, { betas, thread: { type: "create" } });
const failure = (status: number, errorCode: string) => ({ status, errorCode });

it("holds the conversation, and bills it as if it had been sent whole", async () => {
  const script = [think("Hm."), consult("x", { pending: true }), say("One."), stop()];
  const { stream, simulator } = setUpThread({ script });
  const paused = await stream();
  const resumed = await stream(after(paused.id, { messages: [] }));
  const last = await stream(after(resumed.id));
  const messages = [user("Go."), assistant(...paused.content), assistant(...resumed.content), user("On.")];
  expect(simulator.requests[2]).toMatchObject({ messages, body: { messages: [user("On.")] } });
  expect((await setUp().create({ messages })).usage.input_tokens).toBe(last.usage.input_tokens);
});

it("is left as it was by a continue that is refused or fails", async () => {
  const { create, simulator } = setUpThread({ script: [say("One."), fail(529)] });
  const { id } = await create();
  await expect(create(after(id, { messages: [user("")] }))).rejects.toThrow("non-empty");
  await expect(create(after(id, { tools: [readFile] }))).rejects.toThrow("`tools`");
  await expect(create(after(id, { model: "x" }))).rejects.toMatchObject(
    failure(400, "thread_fingerprint_mismatch"),
  );
  await expect(create(after(id))).rejects.toMatchObject({ status: 529 });
  await create(after(id));
  expect(simulator.requests.at(-1)?.messages).toHaveLength(3);
});

it("continues each response once, and only after its end", async () => {
  const { create, raw } = setUpThread();
  const { id } = await create();
  const unread = await raw(after(id));
  await expect(create(after(id))).rejects.toMatchObject(failure(400, "thread_continue_in_flight"));
  await unread.text();
  await expect(create(after(id))).rejects.toMatchObject(failure(400, "thread_already_continued"));
});

it("is lost after five minutes, or when dropped", async () => {
  let time = 0;
  const { create, simulator } = setUpThread({ now: () => time });
  const old = await create();
  time += 300_000;
  await expect(create(after(old.id))).rejects.toMatchObject(failure(404, "thread_not_found"));
  const dropped = await create();
  simulator.dropThreads();
  await expect(create(after(dropped.id))).rejects.toMatchObject(failure(404, "thread_not_found"));
  expect(simulator.refusals).toEqual([]);
});

it.each([breakStream("end"), stop("refusal")])("cannot go on from %j", async (end) => {
  const { create, raw, simulator } = setUpThread({ script: [say("Part"), end] });
  await (await raw()).text();
  await expect(create(after(simulator.requests[0]?.response?.id))).rejects.toMatchObject({ status: 404 });
});

it("may be unsupported", async () => {
  const { create } = setUpThread({ threads: "unsupported" });
  await expect(create()).rejects.toMatchObject(failure(400, "thread_unsupported_request"));
});
