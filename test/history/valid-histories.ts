/** Generates histories that the API accepts. Every text and id in one is distinct, so that it can be traced. */
import fc from "fast-check";
import {
  A,
  advice,
  answer,
  call,
  calledBy,
  found,
  image,
  output,
  program,
  S,
  search,
  text,
  thought,
  toolChange,
  U,
  use,
} from "./builders.ts";

const PARTS = {
  say: (id) => [text(`Reply ${id}.`)],
  blank: (id) => [text(" "), text(`Reply ${id}.`)],
  consult: (id) => [call(id), advice(id)],
  failed: (id) => [
    call(id),
    { ...advice(id), content: { type: "advisor_tool_result_error", error_code: "overloaded" } },
  ],
  search: (id) => [search(id), found(id)],
  nested: (id) => [program(id), calledBy(id, search(`${id}n`)), found(`${id}n`), output(id)],
  mcp: (id) => [
    { type: "mcp_tool_use", id: `mcptoolu_${id}`, name: "ask", server_name: "docs", input: {} },
    { type: "mcp_tool_result", tool_use_id: `mcptoolu_${id}`, content: `Found ${id}.` },
  ],
};

const ANSWERS = [
  (id) => answer(id),
  (id) => answer(id, [text(`Output ${id}.`), image()]),
  (id) => ({ ...answer(id), is_error: true }),
];

const responses = fc.record({
  parts: fc.array(fc.tuple(fc.boolean(), fc.constantFrom(...Object.values(PARTS))), { maxLength: 3 }),
  answers: fc.array(fc.constantFrom(...ANSWERS), { maxLength: 2 }),
  pending: fc.constantFrom(undefined, undefined, "advisor", "search", "program"),
  follower: fc.constantFrom(undefined, undefined, undefined, "text", "message", "system"),
  pausesInThought: fc.boolean(),
});

const turns = fc.record({
  input: fc.constantFrom("string", "blocks", "two", "system", "toolChange", "settings"),
  responses: fc.array(responses, { maxLength: 3 }),
  ending: fc.boolean(),
});

const INPUTS = {
  string: (id) => [{ role: "user", content: `User ${id}.` }],
  blocks: (id) => [U(image(), `User ${id}.`)],
  two: (id) => [U(`User ${id}.`), U(`User ${id}b.`)],
  system: (id) => [U(`User ${id}.`), S(`User ${id}s.`)],
  toolChange: (id) => [U(`User ${id}.`), S(toolChange("web_search", "tool_addition"))],
  settings: (id) => [U(`User ${id}.`), { role: "system", output_config: { effort: "low" } }],
};

const PENDING = { advisor: [call, advice], search: [search, found], program: [program, output] };

function build(plans, cut: number) {
  const messages = [];
  /** The lengths at which the history is a valid request. */
  const stops = [];
  let count = 0;
  const next = () => `n${count++}`;
  for (const plan of plans) {
    messages.push(...INPUTS[plan.input](next()));
    stops.push(messages.length);
    let owed = [];
    for (const { parts, answers, pending, follower, pausesInThought } of plan.responses) {
      const blocks = [
        ...owed,
        ...parts.flatMap(([thinks, part]) => [...(thinks ? [thought(next())] : []), ...part(next())]),
      ];
      const [pendingId, ids] = [next(), answers.map(next)];
      const uses = ids.map((id) => (pending === "program" ? calledBy(pendingId, use(id)) : use(id)));
      owed = pending ? [PENDING[pending][1](pendingId)] : [];
      blocks.push(...(pending ? [PENDING[pending][0](pendingId)] : []), ...uses);
      if (!pending && ids.length === 0 && pausesInThought) blocks.push(thought(next()));
      if (blocks.length > 0) messages.push(A(...blocks));
      if (ids.length > 0) {
        const extra = pending ? undefined : follower;
        const results = answers.map((make, index) => make(ids[index]));
        messages.push(U(...results, ...(extra === "text" ? [`User ${next()}.`] : [])));
        if (extra === "message") messages.push(U(`User ${next()}.`));
        if (extra === "system") messages.push(S(`User ${next()}.`));
      }
      if (pending || ids.length > 0) stops.push(messages.length);
    }
    messages.push(A(...owed, ...(plan.ending ? PARTS.say : PARTS.consult)(next())));
  }
  messages.push(U(`User ${next()}.`));
  stops.push(messages.length);
  return messages.slice(0, stops.at(-1 - (cut % Math.min(stops.length, 3))));
}

export const validHistories = fc
  .tuple(fc.array(turns, { minLength: 1, maxLength: 3 }), fc.nat(2))
  .map(([plans, cut]) => build(plans, cut));
