import { html } from "./html.ts";

export const STYLE = html`
:root {
  color-scheme: light;
  --page: #f6f6f4; --card: #fff; --ink: #1d2025; --soft: #636a75; --line: #e3e4e4;
  --blue: #2f6bd0; --violet: #7c4ad6; --teal: #0b7c80; --amber: #9a6200; --red: #c5372c; --pink: #b93585;
  --gutter: 72px;
}
@media (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark;
    --page: #121417; --card: #1b1e23; --ink: #e6e8eb; --soft: #9aa2ae; --line: #2e333a;
    --blue: #6ea4f7; --violet: #b697f7; --teal: #4cc3bd; --amber: #e3b04f; --red: #f4847a; --pink: #ee8cc6;
  }
}
.executor-0, .pause { --tone: var(--blue); }
.executor-1 { --tone: #7db9dd; }
.executor-2 { --tone: #53708f; }
.advisor-0, .consult { --tone: var(--violet); }
.advisor-1 { --tone: #df8fc9; }
.advisor-2 { --tone: #8b6a9e; }
.tool { --tone: var(--teal); }
.read { --tone: #37a39b; }
.written { --tone: #e5ae4b; }
.uncached { --tone: #8d96a3; }
.retry, .fallback, .repair { --tone: var(--amber); }
.cap { --tone: var(--pink); }
.error, .end { --tone: var(--red); }
.user { --tone: var(--ink); }
.reply, .thinking, .discarded, .note { --tone: var(--soft); }

* { box-sizing: border-box; }
body {
  max-width: 1080px; margin: 0 auto; padding: 28px 24px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere;
}
h1, h2, p, dl, dd, figure, pre { margin: 0; }
h1 { font-size: 22px; letter-spacing: -0.01em; }
h2 { display: inline-block; margin-right: 16px; font-size: 17px; }
b { font-weight: 600; }
code, pre { font: 12px/1.5 ui-monospace, monospace; }
header { display: flex; flex-wrap: wrap; align-items: baseline; justify-content: space-between; gap: 0 16px; }
header p, footer, .unit { color: var(--soft); font-weight: 400; }
footer { margin-top: 20px; font-size: 12px; }
main > * { margin-top: 14px; }
.card, .tiles > div, .notice { background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
.notice { padding: 8px 16px; color: var(--soft); }
.key::before { content: ""; display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 2px; background: var(--tone); }

.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 10px; }
.tiles > div { padding: 10px 14px; color: var(--soft); font-size: 12px; }
.tiles b { display: block; color: var(--ink); font-size: 24px; line-height: 1.3; letter-spacing: -0.02em; }

.charts { display: grid; gap: 16px; padding: 14px 18px; }
figcaption { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 10px; margin-bottom: 10px; }
.legend { display: flex; flex-wrap: wrap; gap: 0 14px; margin-left: auto; font-size: 12px; }
.bars, .lane { display: grid; grid-template-columns: var(--gutter) minmax(0, 1fr); }
.tick, .axis { color: var(--soft); font-size: 11px; white-space: nowrap; }
.tick { padding-right: 10px; text-align: right; }
.bars .tick { display: flex; flex-direction: column; justify-content: space-between; line-height: 0; }
.columns { display: flex; }
.columns > * { display: flex; flex: 1; flex-direction: column-reverse; align-items: center; min-width: 0; }
.columns a:hover { background: color-mix(in srgb, var(--ink) 9%, transparent); }
.columns i { flex: none; width: 76%; max-width: 72px; background: var(--tone); }
.bars .columns {
  height: 101px; border-bottom: 1px solid var(--line);
  background: linear-gradient(var(--line) 1px, transparent 0) 0 0 / 100% 50%;
}
.bars i:last-child { border-radius: 2px 2px 0 0; }
.lane { height: 17px; }
.lane .columns { background: linear-gradient(var(--line), var(--line)) center / 100% 1px no-repeat; }
.lane a { justify-content: center; }
.lane i { height: 9px; border-radius: 2px; }
.axis { margin-top: -10px; }
.axis .columns { background: none; color: var(--ink); font-weight: 600; }
.axis p { display: flex; justify-content: space-between; margin: 2px 0 0 var(--gutter); }

table { width: 100%; border-collapse: collapse; }
th, td { padding: 7px 18px; text-align: right; font-weight: 400; }
td, thead th { white-space: nowrap; }
th:first-child { text-align: left; }
thead th { padding-top: 12px; color: var(--soft); font-size: 12px; }
thead b { color: var(--ink); font-size: 14px; }
tbody tr { border-top: 1px solid var(--line); }

.timeline { position: relative; margin-top: 26px; }
.timeline > input { position: absolute; opacity: 0; }
.timeline > label { display: inline-block; padding: 3px 12px; border-radius: 99px; color: var(--soft); font-size: 13px; cursor: pointer; }
.timeline > :checked + label { background: var(--ink); color: var(--page); }
.timeline > :focus-visible + label { outline: 2px solid var(--blue); outline-offset: 2px; }
.timeline label span { font-weight: 600; }
#advised:checked ~ .turns .turn:not(.advised), #troubled:checked ~ .turns .turn:not(.troubled) { display: none; }
.turns { margin-top: 10px; overflow: clip; }
.run:not(:first-child), .rows:not(:first-child) { content-visibility: auto; contain-intrinsic-size: auto 2000px; }
#advised:checked ~ .turns .run:not(:has(> .advised)), #troubled:checked ~ .turns .run:not(:has(> .troubled)) { display: none; }
summary { cursor: pointer; }
.turn { margin-top: -1px; border-top: 1px solid var(--line); }
.run:not(:first-child) { padding-top: 1px; }
.turn > summary { display: flex; align-items: baseline; gap: 2px 10px; padding: 9px 18px 9px 14px; }
.turn > summary::-webkit-details-marker { display: none; }
.turn > summary:hover, .turn[open] > summary { background: color-mix(in srgb, var(--ink) 4%, transparent); }
.turn > div { padding: 8px 18px 12px 14px; scroll-margin-top: 30vh; }
.turn > :target { box-shadow: inset 3px 0 var(--blue); }
.number { flex: none; min-width: 32px; color: var(--soft); white-space: nowrap; }
.number::before { content: "›"; display: inline-block; width: 12px; text-align: center; margin-right: 4px; }
[open] > summary > .number::before { rotate: 90deg; }
.prompt { flex: 1; min-width: 25%; overflow: hidden; font-weight: 500; text-overflow: ellipsis; white-space: nowrap; }
.badges { display: flex; flex-wrap: wrap; gap: 4px; }
.badge {
  padding: 0 8px; border-radius: 99px; font-size: 12px; white-space: nowrap;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 12%, transparent);
}
.figures { display: flex; flex: none; color: var(--soft); font-size: 13px; text-align: right; white-space: nowrap; }
.figures > * { min-width: 72px; }
.figures b { color: var(--ink); }

.row { display: grid; grid-template-columns: 84px minmax(0, 1fr) 60px; }
.row > * { padding: 3px 0; }
.row > b { position: relative; padding-right: 14px; border-right: 1px solid var(--line); color: var(--tone); font-size: 12px; line-height: 21px; text-align: right; }
.row > b::after { content: ""; position: absolute; top: 10px; right: -4px; width: 7px; height: 7px; border-radius: 50%; background: var(--tone); }
.row > div { padding-inline: 14px; }
.row time, .row code { color: var(--soft); font-size: 12px; line-height: 21px; }
.row time { text-align: right; white-space: nowrap; }
.row p, .row pre { white-space: pre-wrap; }
.row pre { max-height: 320px; margin: 6px 0; padding: 8px 12px; overflow: auto; border-radius: 6px; background: var(--page); }
.tool summary { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.row summary::marker { color: var(--soft); font-size: 11px; }
.consult p { margin: 4px 0; padding: 6px 12px; border-radius: 6px; background: color-mix(in srgb, var(--tone) 9%, transparent); }
.thinking > div, .discarded > div, .note > div { color: var(--soft); }
.discarded p { text-decoration: line-through; }
.long[open] > summary span { display: none; }
.long[open] > summary::after { content: "Show less"; color: var(--soft); font-size: 12px; }

@media (max-width: 720px) {
  :root { --gutter: 58px; }
  body { padding: 16px 10px; }
  h2 { display: block; margin-bottom: 6px; }
  .wide, .row time { display: none; }
  .charts, th, td { padding-inline: 12px; }
  .legend { width: 100%; }
  tbody .unit { display: block; margin-left: 15px; font-size: 12px; }
  .turn > summary { flex-wrap: wrap; padding-inline: 10px; }
  .turn > div { padding-inline: 0; }
  .badges { order: 1; width: 100%; padding-left: 42px; }
  .row { grid-template-columns: 78px minmax(0, 1fr); }
}
`;
