/** The ratios that the project holds itself to. A row whose loads or contenders did not run is left out. */
import { LOADS } from "./loads.js";
import { printTable, times } from "./report.js";

const mean = (ratios) => ratios.reduce((product, ratio) => product * ratio) ** (1 / ratios.length);
const atLeast = (title, ratio, bound) => [title, ratio, `at least ${bound}x`, ratio >= bound - 1e-9];
const atMost = (title, ratio, bound) => [title, ratio, `at most ${bound}x`, ratio <= bound];
const reported = (title, ratio) => [title, ratio, "none"];
const VERDICTS = { true: "yes", false: "**no**", undefined: "-" };

export function printTargets(results) {
  const rows = [
    ...bills(results),
    ...["send", "stream"].flatMap((ours) => cpu(results, ours)),
    ...scaling(results),
    ...adapters(results),
  ]
    .filter(([, ratio]) => Number.isFinite(ratio))
    .map(([title, ratio, target, holds]) => [title, times(ratio), target, VERDICTS[holds]]);
  if (rows.length > 0) printTable("Targets", ["Measure", "Ratio", "Target", "Holds"], rows);
}

function bills({ bill }) {
  const over = (peer) => bill?.[peer]?.costUsd / bill?.send?.costUsd;
  return [
    atLeast("Bill: the runner on its defaults over ours", over("runner"), 3),
    atLeast("Bill: the tuned runner over ours", over("tuned"), 1),
  ];
}

/** The loop with and without threads is one kind of load. Peers that lack threads are compared without. */
function cpu(results, ours) {
  const over = (peer, load) => results[load]?.[peer]?.cpuMs / results[load]?.[ours]?.cpuMs;
  const overall = (peer, loops) =>
    mean([over(peer, "stream"), mean(loops.map((load) => over(peer, load))), over(peer, "concurrent")]);
  return [
    ...["stream", "loop", "threaded", "concurrent"].map((load) =>
      atLeast(`CPU: the runner over \`${ours}\`, ${load} load`, over("runner", load), 1.1),
    ),
    atLeast(`CPU: the runner over \`${ours}\`, geometric mean`, overall("runner", ["loop", "threaded"]), 1.4),
    atLeast(`CPU: the AI SDK over \`${ours}\`, geometric mean`, overall("ai-sdk", ["loop"]), 4),
    atLeast(`CPU: LangChain over \`${ours}\`, geometric mean`, overall("langchain", ["loop"]), 4),
  ];
}

/**
 * Memory is compared by its growth between the two lengths, which cancels the constant. Without a limit,
 * V8 lets garbage grow to several times what is in use, so that peak stands beside the others'.
 */
function scaling({ threaded: short, scaling: long }) {
  const perStep = (name) =>
    long?.[name]?.cpuMs / LOADS.scaling.steps / (short?.[name]?.cpuMs / LOADS.threaded.steps);
  const more = (name, field) => long?.[name]?.[field] - short?.[name]?.[field];
  const growth = (name, field) => more(name, field) / more("send", "transcriptBytes");
  const peak = (name) => [`Growth over the transcript's: peak of \`${name}\``, growth(name, "peakBytes")];
  return [
    ...["send", "stream"].flatMap((name) => [
      atMost(`CPU per step of \`${name}\`: 3,000 steps over 300`, perStep(name), 1.5),
      atMost(`Growth over the transcript's: memory in use by \`${name}\``, growth(name, "heldBytes"), 3),
    ]),
    ...["send", "stream", "bounded", "waiting"].map((name) => atMost(...peak(name), 3)),
    ...["runner", "floor", "floor+client"].map((name) => reported(...peak(name))),
  ];
}

function adapters(results) {
  return ["ai-sdk", "langchain", "runner"].flatMap((peer) =>
    Object.entries(results).map(([load, result]) => {
      const title = `CPU: \`${peer}\` with its adapter over alone, ${load} load`;
      const ratio = result[`${peer}+adapter`]?.cpuMs / result[peer]?.cpuMs;
      return peer === "runner" ? reported(title, ratio) : atMost(title, ratio, 1.15);
    }),
  );
}
