/** Each turn as a section that opens, and each moment as a row. Runs of them are laid out only when in view. */
import { counted, dollars, duration, whole } from "../amounts.ts";
import { excerpt } from "../printable.ts";
import { costOf, inRuns } from "./columns.ts";
import { type Content, type Html, html } from "./html.ts";
import { MARKS, type Moment } from "./moments.ts";
import type { Turn } from "./story.ts";
import { clockTime, dateTime } from "./time.ts";

const RUN = 50;
/** Up to this many moments, the page starts with every turn open. */
const OPEN_MOMENTS = 120;
const FOLD_CHARACTERS = 700;
const MAX_CHARACTERS = 20_000;
const TROUBLE = new Set<Moment["kind"]>(["error", "retry", "fallback", "cap", "repair", "end"]);

export function timeline(turns: Turn[]): Html {
  const isOpen = turns.length === 1 || turns.flatMap(({ moments }) => moments).length <= OPEN_MOMENTS;
  const filter = (id: string, name: string, shown: Turn[]): Content =>
    shown.length > 0 &&
    html`<input type="radio" name="show" id="${id}"${id === "all" && " checked"}><label for="${id}">${name} <span>${whole(shown.length)}</span></label>`;
  return html`<section class="timeline"><h2>Timeline</h2>
${filter("all", "All turns", turns)}${filter("advised", "With advice", turns.filter(isAdvised))}${filter("troubled", "With trouble", turns.filter(isTroubled))}
<div class="turns card">${inRuns(turns, RUN).map((run) => html`<div class="run">${run.map((turn) => section(turn, isOpen))}</div>`)}</div></section>`;
}

function isAdvised({ moments }: Turn): boolean {
  return moments.some(({ kind }) => kind === "consult");
}

function isTroubled({ moments, status }: Turn): boolean {
  return status === "unfinished" || moments.some(({ kind, isFailed }) => isFailed || TROUBLE.has(kind));
}

function section(turn: Turn, isOpen: boolean): Html {
  const { number, prompt, moments, charges, span, status } = turn;
  const badges = Object.entries(MARKS).map(([kind, plural]) => {
    const count = moments.filter((moment) => moment.kind === kind).length;
    return (
      count > 0 && html`<span class="badge ${kind}">${count > 1 ? counted(count, kind, plural) : kind}</span>`
    );
  });
  const ending =
    status && status !== "completed" && html`<span class="badge end">${status.replace("_", " ")}</span>`;
  const figures =
    span &&
    html`<span class="figures" title="Began ${dateTime(span.from)} UTC"><span class="wide">${duration(span.to - span.from)}</span><b>${dollars(costOf(charges))}</b></span>`;
  const rows = inRuns(moments, RUN).map((run) => html`<div class="rows">${run.map(row)}</div>`);
  // A link to something inside a closed section opens it.
  return html`<details class="turn${isAdvised(turn) && " advised"}${isTroubled(turn) && " troubled"}"${isOpen && " open"}><summary><span class="number">${number}</span><span class="prompt">${excerpt(prompt, 120) || "No prompt"}</span><span class="badges">${badges}${ending}</span>${figures}</summary><div id="turn-${number}">${rows}</div></details>
`;
}

function row(moment: Moment, index: number, run: Moment[]): Html {
  const { kind, isFailed, at } = moment;
  const isLater = at !== undefined && Math.floor(at / 1000) !== Math.floor((run[index - 1]?.at ?? 0) / 1000);
  return html`<div class="row ${kind}${isFailed && " error"}"><b>${kind}</b><div>${kind === "tool" ? toolCall(moment) : words(moment)}</div>${isLater && html`<time>${clockTime(at)}</time>`}</div>`;
}

function toolCall({ headline, input, output, isFailed }: Moment): Html {
  const state = isFailed ? " failed" : output === undefined && " has no result";
  return html`<details><summary>${headline}${state} <code>${excerpt(input ?? "", 80)}</code></summary>${[input, output].map((text) => !!text && html`<pre>${clip(text)}</pre>`)}</details>`;
}

function words({ kind, headline, text, charge }: Moment): Content {
  const cost = charge && ` · ${dollars(charge.costUsd)}${charge.estimated ? ", estimated" : ""}`;
  const title = [headline, cost];
  if (!text) return title;
  const body = html`<p>${clip(text)}</p>`;
  if (kind !== "thinking" && text.length <= FOLD_CHARACTERS) return [title, body];
  return html`${title}<details class="long"><summary><span>${excerpt(text, 200)}</span></summary>${body}</details>`;
}

function clip(text: string): string {
  if (text.length <= MAX_CHARACTERS) return text;
  return `${text.slice(0, MAX_CHARACTERS)}\n[${counted(text.length - MAX_CHARACTERS, "more character")} not shown]`;
}
