/** The whole page. It has no script and loads nothing, and its own policy forbids both. */
import { axis, contextChart, costChart, eventLanes } from "./charts.ts";
import { toColumns } from "./columns.ts";
import { html } from "./html.ts";
import { payersOf } from "./payers.ts";
import type { Story } from "./story.ts";
import { STYLE } from "./style.ts";
import { modelTable, tiles } from "./summary.ts";
import { dateTime } from "./time.ts";
import { timeline } from "./timeline.ts";

export function renderPage(story: Story, { title, remarks }: { title: string; remarks: string[] }): string {
  const { turns, requests, usage } = story;
  const columns = toColumns(requests);
  const payers = payersOf(requests.flatMap(({ charges }) => charges));
  const hasCharges = payers.length > 0;
  const charts = [
    hasCharges && costChart(columns, payers),
    hasCharges && contextChart(columns),
    eventLanes(columns),
  ];
  const notices = [
    ...remarks,
    ...(hasCharges
      ? []
      : ["No charges are recorded. Costs, cache hits and context size come from a journal."]),
  ];

  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · advisor-machine</title>
<style>${STYLE}</style>
</head>
<body>
<header><h1>${title}</h1><p>${periodOf(story)}</p></header>
<main>
${notices.map((notice) => html`<p class="notice">${notice}</p>`)}
${tiles(story, hasCharges)}
${charts.some(Boolean) && html`<section class="card charts">${charts}${axis(columns)}</section>`}
${hasCharges && html`<section class="card">${modelTable(payers, usage.costUsd)}</section>`}
${turns.length > 0 && timeline(turns)}
</main>
<footer>Made by advisor-machine.${hasCharges && " Costs are computed from reported usage, at the prices known when each request was made. Usage that the API never reported is estimated. Times are in UTC."}</footer>
</body>
</html>
`.markup;
}

function periodOf({ turns }: Story): string {
  const spans = turns.flatMap(({ span }) => span ?? []);
  if (!spans[0]) return "";
  const ends = new Set([spans[0].from, spans.at(-1)?.to ?? 0].map(dateTime));
  return `${[...ends].join(" to ")} UTC`;
}
