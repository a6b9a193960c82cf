import {
  block,
  breakStream,
  callTool,
  consult,
  fail,
  pause,
  say,
  searchWeb,
  stop,
  think,
} from "advisor-machine/testing";
import fc from "fast-check";
import { CHECKING, LENIENT } from "./harness.ts";

/** Seeded and quick by default. `RUNS=50 SEED=7 npm test` searches 50 times as far, elsewhere. */
export function runs(count: number) {
  return { seed: Number(process.env.SEED ?? 1), numRuns: count * Number(process.env.RUNS ?? 1) };
}

export const text = fc.string({ unit: "grapheme", maxLength: 12 }).map((tail) => `a${tail}.`);

export const pair = fc.constantFrom(CHECKING, LENIENT, {
  model: "claude-opus-5-6",
  advisor: "claude-fable-5-2",
  fallback: "claude-fable-5-1",
});

const novelty = fc
  .jsonValue({ maxDepth: 2 })
  .map((value) =>
    block({ type: "not_invented_yet", payload: JSON.stringify(value), nested: { list: [1, null] } }),
  );

const healthyBlock = fc.oneof(
  text.map(say),
  text.map((words) => consult(words)),
  fc.tuple(text, fc.boolean()).map(([words, redacted]) => think(words, { redacted })),
  text.map((query) => searchWeb(query)),
  novelty,
  fc.constant(block({ type: "text", text: "Cited.", a_new_field: true })),
);

/** The ways for a response to end after which the turn goes on. */
const handover = fc.constantFrom(
  [say("Pausing."), pause()],
  [consult("Later.", { pending: true })],
  [searchWeb("later", { pending: true })],
  [callTool("read"), stop("tool_use")],
  [callTool("read"), callTool("read", { line: 2 }), stop("tool_use")],
  [consult("Beside.", { pending: true }), callTool("read"), stop("tool_use")],
  [callTool("read"), consult("Behind.", { pending: true }), stop("tool_use")],
);

function response(body, end) {
  return fc.tuple(fc.array(body, { maxLength: 4 }), end).map(([steps, last]) => [...steps, ...last]);
}

/** A turn in which nothing goes wrong. */
export const healthyTurn = fc
  .tuple(
    fc.array(response(healthyBlock, handover), { maxLength: 4 }),
    response(
      healthyBlock,
      text.map((words) => [say(words), stop()]),
    ),
  )
  .map(([middle, last]) => [...middle.flat(), ...last]);

const anyBlock = fc.oneof(
  { weight: 6, arbitrary: healthyBlock },
  fc
    .constantFrom("overloaded", "unavailable", "model_not_found", "prompt_too_long", "brand_new")
    .map((error) => consult("", { error })),
  fc.constantFrom(say(""), say(" \n"), say("Trailing ")),
);

const anyEnd = fc.oneof(
  { weight: 4, arbitrary: handover },
  {
    weight: 4,
    arbitrary: fc
      .tuple(
        fc.constantFrom([], [callTool("read")], [consult("Cut.", { pending: true })]),
        fc.constantFrom("end", "reset", "error", "nonsense", "silence"),
        fc.option(fc.nat(25), { nil: undefined }),
      )
      .map(([last, how, afterEvents]) => [...last, breakStream(how as never, { afterEvents })]),
  },
  {
    weight: 3,
    arbitrary: fc.constantFrom(
      [stop()],
      [pause()],
      [callTool("approve"), callTool("read"), stop("tool_use")],
      [callTool("missing"), stop("tool_use")],
      [callTool("read", { body: "cut off here" }, { cut: true })],
      [consult("", { unanswered: true }), say("Alone."), stop()],
      [consult("", { pending: true, error: "overloaded" })],
      [say("Failing."), pause(), fail(529)],
      [say("Failing."), pause(), fail("connection")],
      [say("Failing."), pause(), fail(401)],
      ...["max_tokens", "refusal", "schema_enforcement_failed", "brand_new"].flatMap((reason) => [
        [stop(reason)],
        [callTool("read"), stop(reason)],
      ]),
    ),
  },
);

/** Responses in which anything may happen. */
export const anyResponses = fc.array(response(anyBlock, anyEnd), { maxLength: 5 }).map((all) => all.flat());
