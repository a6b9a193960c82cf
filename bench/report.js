/** Markdown tables. `results[load][contender]` holds the medians of a contender's runs, or its error. */
import { CONTENDERS } from "./contenders.js";
import { LOADS } from "./loads.js";

export const number = (value, digits = 0) =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const times = (ratio) => (Number.isFinite(ratio) ? `${number(ratio, 2)}x` : "-");
const megabytes = (bytes) => number(bytes / 1e6, 1);

export function printTable(title, head, rows) {
  const lines = [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n### ${title}\n\n${lines.join("\n")}`);
}

function printContenders(load, results, head, cellsOf) {
  const rows = Object.entries(results).map(([name, result]) => [
    CONTENDERS[name].title,
    ...(result.error ? [`failed: ${result.error.replace(/\s+/g, " ").slice(0, 160)}`] : cellsOf(result)),
  ]);
  printTable(LOADS[load].title, ["Contender", ...head], rows);
}

export function printTimes(load, results) {
  const head = [
    "CPU ms",
    "CPU against `send`",
    "Wall ms",
    "Peak MB",
    "Held MB",
    "Sent MB",
    "First text ms",
    "Runs",
  ];
  printContenders(load, results, head, (result) => [
    number(result.cpuMs),
    times(result.cpuMs / results.send?.cpuMs),
    number(result.wallMs),
    megabytes(result.peakBytes),
    megabytes(result.heldBytes),
    number(result.sentBytes / 1e6, 2),
    number(result.firstTextMs, 1),
    result.runs,
  ]);
}

export function printBills(load, results) {
  printContenders(
    load,
    results,
    ["Simulated bill", "Against `send`", "Consults"],
    ({ costUsd, consults }) => [`$${number(costUsd, 4)}`, times(costUsd / results.send?.costUsd), consults],
  );
}

export function printRepairs(results) {
  const rows = Object.entries(results).map(([size, { error, changes, wallMs, cpuMs }]) => [
    number(Number(size)),
    ...(error
      ? [`failed: ${error}`]
      : [number(changes), number(wallMs), number(cpuMs), number((cpuMs * 1000) / size, 1)]),
  ]);
  const head = ["Messages", "Changes", "Wall ms", "CPU ms", "CPU µs per message"];
  printTable("`repairHistory`, with damage in every turn", head, rows);
}
