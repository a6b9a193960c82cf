/** The ratios that the project holds itself to. A row whose loads or contenders did not run is left out. */
import { LOADS } from "./loads.js";
import { printTable, times } from "./report.js";

const mean = (ratios) => ratios.reduce((product, ratio) => product * ratio) ** (1 / ratios.length);
const atLeast = (title, ratio, bound) => [title, ratio, `at least ${bound}x`, ratio >= bound - 1e-9];
const atMost = (title, ratio, bound) => [title, ratio, `at most ${bound}x`, ratio <= bound];

export function printTargets(results) {
  const rows = [
    ...bills(results),
    ...["send", "stream"].flatMap((ours) => cpu(results, ours)),
    ...scaling(results),
  ]
    .filter(([, ratio]) => Number.isFinite(ratio))
    .map(([title, ratio, target, holds]) => [title, times(ratio), target, holds ? "yes" : "**no**"]);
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

/** Memory is compared by its growth between the two lengths, which cancels the constant. */
function scaling(results) {
  const [short, long] = [results.threaded?.send, results.scaling?.send];
  const perStep = long?.cpuMs / LOADS.scaling.steps / (short?.cpuMs / LOADS.threaded.steps);
  const growth = (field) =>
    (long?.[field] - short?.[field]) / (long?.transcriptBytes - short?.transcriptBytes);
  return [
    atMost("CPU per step: 3,000 steps over 300", perStep, 1.5),
    atMost("Growth of held memory over that of the transcript", growth("heldBytes"), 3),
    atMost("Growth of peak memory over that of the transcript", growth("peakBytes"), 3),
  ];
}
