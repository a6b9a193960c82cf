/** The headline figures, and the table of cost by model. */
import { compact, counted, dollars, percent, whole } from "../amounts.ts";
import { promptIn, sizeOf } from "./columns.ts";
import { type Content, type Html, html } from "./html.ts";
import type { Moment } from "./moments.ts";
import type { Payer } from "./payers.ts";
import type { Story } from "./story.ts";

export function tiles({ turns, requests, usage }: Story, hasCharges: boolean): Html {
  const moments = turns.flatMap((turn) => turn.moments);
  const count = (kind: Moment["kind"]): number => moments.filter((moment) => moment.kind === kind).length;
  const { costUsd, estimatedUsd, byRole } = usage;
  const prompt = promptIn(byRole.executor);
  const sizes = requests.flatMap(({ contextTokens }) => contextTokens ?? []);
  const advisorShare =
    costUsd === null
      ? "a model has no known price"
      : `${percent(byRole.advisor.costUsd ?? 0, costUsd)} for the advisor`;
  const estimate = estimatedUsd > 0 ? `, ${percent(estimatedUsd, costUsd ?? estimatedUsd)} estimated` : "";

  return html`<dl class="tiles">${[
    hasCharges && tile("Cost", dollars(costUsd), advisorShare + (costUsd === null ? "" : estimate)),
    tile(
      "Turns",
      whole(turns.length),
      `${counted(requests.length, "request")}, ${counted(count("tool"), "tool call")}`,
    ),
    tile(
      "Consults",
      whole(count("consult")),
      hasCharges && `${counted(count("fallback"), "fallback")}${count("cap") > 0 ? ", cap reached" : ""}`,
    ),
    tile("Errors", whole(count("error")), hasCharges && counted(count("retry"), "retry", "retries")),
    hasCharges && tile("Cache hits", percent(prompt.read, sizeOf(prompt)), "of the executor's input"),
    hasCharges &&
      tile(
        "Context",
        compact(sizes.at(-1) ?? 0),
        `tokens; at most ${compact(sizes.reduce((a, b) => Math.max(a, b), 0))}`,
      ),
  ]}</dl>`;
}

function tile(name: string, value: string, remark: Content): Html {
  return html`<div><dt>${name}</dt><dd><b>${value}</b>${remark}</dd></div>`;
}

export function modelTable(payers: Payer[], totalUsd: number | null): Html {
  const tokens = (count: number): Html => html`<td class="wide">${whole(count)}</td>`;
  const rows = payers.map(({ model, role, tone, spend }): Content => {
    const { read, written, uncached } = promptIn(spend);
    const share = totalUsd === null ? "" : percent(spend.costUsd ?? 0, totalUsd);
    return html`<tr><th scope="row"><span class="key ${tone}">${model}</span> <span class="unit">${role}</span></th>
${[uncached, written, read, spend.outputTokens].map(tokens)}<td><b>${dollars(spend.costUsd)}</b></td><td>${share}</td></tr>`;
  });
  const heads = ["Uncached", "Cache write", "Cache hit", "Output"].map(
    (name) => html`<th class="wide">${name}</th>`,
  );
  return html`<table><thead><tr><th><b>Cost by model</b></th>${heads}<th>Cost</th><th>Share</th></tr></thead><tbody>${rows}</tbody></table>`;
}
