/** Bars and marks made of plain elements, so they follow the page's width and colours. Each links to its turn. */
import { compact, counted, dollars } from "../amounts.ts";
import { type Column, type Prompt, promptOf, sizeOf, sum } from "./columns.ts";
import { type Content, type Html, html } from "./html.ts";
import { MARKS } from "./moments.ts";
import type { Payer } from "./payers.ts";
import { clockTime, dateTime } from "./time.ts";

interface Series {
  name: string;
  tone: string;
  /** One for each column. */
  values: number[];
}

/** As many as fit a phone, with room between the numbers. */
const AXIS_CHARACTERS = 30;

const PROMPT_PARTS: [keyof Prompt, string][] = [
  ["read", "cache hit"],
  ["written", "cache write"],
  ["uncached", "uncached"],
];

export function costChart(columns: Column[], payers: Payer[]): Html {
  const series = payers.map(({ model, role, tone, spend, owns }): Series => {
    let total = 0;
    const values = columns.map(({ charges }) => {
      total += sum(charges.filter(owns).map(({ costUsd }) => costUsd ?? 0));
      return total;
    });
    const isAmbiguous = payers.some((other) => other.model === model && other.role !== role);
    const name = `${model}${isAmbiguous ? ` as ${role}` : ""}${spend.costUsd === null ? " (price unknown)" : ""}`;
    return { name, tone, values };
  });
  return stackedBars("Cost over time", "running total", columns, series, dollars);
}

export function contextChart(columns: Column[]): Html {
  const prompts = columns.map(({ requests }) => requests.flatMap((request) => promptOf(request) ?? []));
  const series = PROMPT_PARTS.map(([part, name]) => ({
    name,
    tone: part,
    values: prompts.map((run) => sum(run.map((prompt) => prompt[part])) / (run.filter(sizeOf).length || 1)),
  }));
  return stackedBars("Context and cache", "tokens in the executor's prompt", columns, series, compact);
}

export function eventLanes(columns: Column[]): Content {
  const lanes = Object.entries(MARKS).map(([kind, plural]) => {
    const counts = columns.map(({ moments }) => moments.filter((moment) => moment.kind === kind).length);
    const most = Math.max(...counts);
    const marks = columns.map((column, index) => {
      const count = counts[index] as number;
      if (count === 0) return html`<span></span>`;
      const mark = html`<i style="opacity:${(0.4 + (0.6 * count) / most).toFixed(2)}"></i>`;
      return columnLink(column, [counted(count, kind, plural)], mark);
    });
    return (
      most > 0 &&
      html`<div class="lane ${kind}"><span class="tick">${plural}</span><div class="columns">${marks}</div></div>`
    );
  });
  return lanes.some(Boolean) && html`<figure><figcaption><b>Events</b></figcaption>${lanes}</figure>`;
}

/** Numbers the turns where they start, as far as there is room, and gives the time at both ends. */
export function axis(columns: Column[]): Html {
  const tickCharacters = String(columns.at(-1)?.turn).length + 2;
  const gap = Math.ceil((columns.length * tickCharacters) / AXIS_CHARACTERS);
  let last = { index: -gap, turn: 0 };
  const ticks = columns.map(({ turn }, index) => {
    const isTick = turn !== last.turn && index - last.index >= gap;
    if (isTick) last = { index, turn };
    return html`<span>${isTick && turn}</span>`;
  });
  const [from, to] = endTimes(columns[0]?.requests[0]?.at, columns.at(-1)?.requests.at(-1)?.at);
  const scale = `${counted(columns[0]?.requests.length ?? 1, "request")} to a column`;
  return html`<div class="axis"><div class="lane"><span class="tick">turn</span><div class="columns">${ticks}</div></div>
<p><span>${from}</span><span class="wide">${scale}</span><span>${to}</span></p></div>`;
}

function endTimes(from: number | undefined, to: number | undefined): string[] {
  if (from === undefined || to === undefined) return [];
  return [from, to].map(dateTime(from).slice(0, 10) === dateTime(to).slice(0, 10) ? clockTime : dateTime);
}

function stackedBars(
  title: string,
  unit: string,
  columns: Column[],
  series: Series[],
  format: (value: number) => string,
): Html {
  const totals = columns.map((_, index) => sum(series.map(({ values }) => values[index] as number)));
  const top = roundUp(Math.max(...totals));
  const bars = columns.map((column, index) => {
    const parts = series
      .map((each) => ({ ...each, value: each.values[index] as number }))
      .filter(({ value }) => value > 0);
    return columnLink(
      column,
      [
        ...parts.map(({ name, value }) => `${name}: ${format(value)}`),
        `Total: ${format(totals[index] as number)}`,
      ],
      parts.map(
        ({ tone, value }) =>
          html`<i class="${tone}" style="height:${((100 * value) / top).toFixed(2)}%"></i>`,
      ),
    );
  });
  const legend = series.map(({ name, tone }) => html`<span class="key ${tone}">${name}</span>`);
  const ticks = [top, top / 2, 0].map(
    (value) => html`<span>${format(value).replace(/(\.\d\d\d*?)0+$/, "$1")}</span>`,
  );
  return html`<figure><figcaption><b>${title}</b><span class="unit">${unit}</span><span class="legend">${legend}</span></figcaption>
<div class="bars"><div class="tick">${ticks}</div><div class="columns">${bars}</div></div></figure>`;
}

/** The timeline has the same facts in words, so the keyboard need not stop at every column. */
function columnLink({ turn, label }: Column, facts: string[], content: Content): Html {
  return html`<a href="#turn-${turn}" tabindex="-1" title="${[label, ...facts].join("\n")}">${content}</a>`;
}

/** To a number whose half is round too. */
function roundUp(value: number): number {
  if (!(value > 0)) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find((step) => step * power >= value) ?? 10);
}
