/** What every page shares: colours, type, the masthead, cards, badges, controls, tables and interval plots. */
export const PAGE_STYLES = `
:root {
  --page: #f5f6f8; --card: #fff; --sunken: #f3f4f7; --line: #e1e4ea; --ink: #161a22; --soft: #5a6375;
  --accent: #3358d4; --good: #13763f; --bad: #c2262e; --warn: #8f5a00;
  --shadow: 0 1px 2px rgb(16 24 40 / 0.05);
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #0d1016; --card: #151922; --sunken: #1b202b; --line: #282f3d; --ink: #e8ebf1; --soft: #99a3b6;
    --accent: #86a5ff; --good: #56d08a; --bad: #ff8586; --warn: #f0bb52; --shadow: none;
  }
}
*, *::before, *::after { box-sizing: border-box; }
[hidden] { display: none !important; }
body {
  margin: 0; background: var(--page); color: var(--ink); overflow-wrap: break-word;
  font: 15px/1.5 Inter, system-ui, -apple-system, "Segoe UI", sans-serif; -webkit-text-size-adjust: 100%;
}
main, .masthead { max-width: 1180px; margin: 0 auto; padding: 0 24px; }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 20px; padding-bottom: 64px; }
h1, h2, h3, p, ul, ol, figure { margin: 0; }
h1 { font-size: 23px; line-height: 1.35; font-weight: 620; letter-spacing: -0.015em; }
h2 { font-size: 16px; font-weight: 620; letter-spacing: -0.005em; }
h3 { font-size: 13px; font-weight: 600; }
a { color: var(--accent); }
code, pre { font: 12.5px/1.55 var(--mono); }
pre {
  margin: 0; padding: 10px 12px; max-height: 24em; overflow: auto; white-space: pre-wrap; overflow-wrap: anywhere;
  background: var(--sunken); border-radius: 8px;
}
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
.soft { color: var(--soft); font-size: 13px; font-weight: 400; }
.passed, .good { --tone: var(--good); }
.failed, .bad { --tone: var(--bad); }
.inconclusive, .warn { --tone: var(--warn); }

.masthead { display: flex; flex-wrap: wrap; align-items: baseline; gap: 4px 20px; padding-block: 22px 18px; }
.brand { font-weight: 720; letter-spacing: -0.02em; font-size: 17px; }
.masthead nav { display: flex; flex-wrap: wrap; gap: 4px 18px; margin-left: auto; font-size: 13.5px; }
.masthead a { color: var(--soft); text-decoration: none; }
.masthead a:hover, .masthead a[aria-current] { color: var(--ink); }

.card { background: var(--card); border: 1px solid var(--line); border-radius: 14px; box-shadow: var(--shadow); overflow: hidden; }
.card > header { padding: 16px 22px; }
.card > header { display: flex; flex-wrap: wrap; align-items: baseline; justify-content: space-between; gap: 2px 16px; }
summary h3 { display: inline; margin: 0 6px 0 4px; font-size: 14px; font-weight: 540; }
.card > .inset { padding: 0 22px 18px; }
summary { cursor: pointer; }
summary:focus-visible { outline-offset: -2px; }
summary:hover { background: var(--sunken); }
summary::marker { color: var(--soft); font-size: 12px; }

.badge {
  display: inline-block; padding: 1px 9px; border-radius: 12px; font-size: 12px; font-weight: 600;
  color: var(--tone, var(--soft)); background: color-mix(in srgb, var(--tone, var(--soft)) 11%, transparent);
}
input, select, button, textarea {
  font: inherit; font-size: 13.5px; color: inherit; background: var(--card); min-width: 0; max-width: 100%;
  border: 1px solid var(--line); border-radius: 8px; padding: 7px 10px; accent-color: var(--accent);
}
button { cursor: pointer; font-weight: 550; padding-inline: 16px; }
button:hover { background: var(--sunken); }

.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 10px 14px; text-align: left; border-top: 1px solid var(--line); }
th { padding-block: 8px; font-size: 12.5px; font-weight: 560; color: var(--soft); background: var(--sunken); vertical-align: top; }
td { max-width: 32em; }
tr > :first-child { padding-left: 22px; }
tr > :last-child { padding-right: 22px; }
.number { text-align: right; }
.estimate { min-width: 170px; }
.figure { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 8px; }
.figure b { font-weight: 640; }
.figure span { color: var(--soft); font-size: 12px; white-space: nowrap; }
.figure span:last-child { margin-left: auto; }
.axis { display: flex; justify-content: space-between; font-size: 11px; font-weight: 400; color: var(--soft); }
.plot { display: block; width: 100%; height: 16px; overflow: visible; color: var(--series, var(--accent)); }
.plot .track, .plot .tick { stroke: var(--line); stroke-width: 1.5; }
.plot .limit { stroke: var(--bad); stroke-width: 1.5; stroke-dasharray: 3 2; }
.plot .zero { stroke: var(--soft); stroke-width: 1.5; }
.plot .range { stroke: currentColor; stroke-width: 7; stroke-linecap: round; opacity: 0.35; }
.plot .point { fill: currentColor; stroke: var(--card); stroke-width: 1.5; }
.more { padding: 12px 22px; border-top: 1px solid var(--line); }

@media (max-width: 720px) {
  main, .masthead { padding-inline: 12px; }
  main { gap: 14px; }
  h1 { font-size: 19px; }
  .card > header, .card > .inset, .more { padding-inline: 16px; }
  .stacks thead { display: none; }
  .stacks, .stacks tbody { display: block; }
  .stacks tr { display: flex; flex-wrap: wrap; gap: 8px 22px; padding: 12px 16px; border-top: 1px solid var(--line); }
  .stacks tr > td { padding: 0; border: 0; text-align: left; min-width: 0; max-width: 100%; }
  .stacks tr > td:empty { display: none; }
  .stacks td::before { content: attr(data-label); display: block; font-size: 11.5px; color: var(--soft); }
  .stacks td.estimate { flex-basis: 100%; }
}
@media print {
  body { background: none; }
  .masthead nav { display: none; }
  tr { break-inside: avoid; }
}
`;

/** What a report adds to the shared styles: the verdict, the model panels, the case list and timelines. */
export const REPORT_STYLES = `
.verdict { background: linear-gradient(color-mix(in srgb, var(--tone) 9%, var(--card)), var(--card) 150px); border-color: color-mix(in srgb, var(--tone) 32%, var(--line)); }
.verdict > header { display: block; padding-block: 22px 20px; }
.verdict .next { margin-top: 8px; }
.verdict h1 { margin-top: 10px; max-width: 46em; }
.status { display: inline-flex; align-items: center; gap: 8px; margin-right: 10px; color: var(--tone); font-weight: 700; letter-spacing: 0.05em; font-size: 13px; text-transform: uppercase; vertical-align: middle; }
.mark { flex: none; width: 18px; height: 18px; }
.mark circle { fill: var(--tone); }
.mark path { fill: none; stroke: var(--card); stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
.checks { padding: 0; list-style: none; font-size: 14px; }
.checks li { display: grid; grid-template-columns: 18px minmax(0, 1fr) minmax(0, 1.6fr); gap: 0 12px; padding: 10px 22px; border-top: 1px solid var(--line); }
.checks .mark { margin-top: 2px; }
.checks b { font-weight: 580; }
.checks span { color: var(--soft); }
.notes { display: grid; gap: 6px; margin-left: 18px; color: var(--soft); font-size: 14px; max-width: 75em; }

.panels { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 380px), 1fr)); gap: 14px; padding: 0 22px 22px; }
.panels figure { display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 8px; padding: 14px 18px; border: 1px solid var(--line); border-radius: 10px; }
.series { color: var(--series); font-size: 12.5px; font-weight: 580; }
.curve { width: 100%; max-width: 560px; font-size: 10px; }
.curve text { fill: var(--soft); }
.curve path { stroke: var(--line); }
.curve polyline { fill: none; stroke: var(--series); stroke-width: 2; stroke-linejoin: round; }
.curve .step { fill: transparent; }
.curve .step:hover, .curve .in-use { fill: var(--series); stroke: var(--card); stroke-width: 1.5; }
.series-0 { --series: var(--accent); }
.series-1 { --series: #b4500a; }
.series-2 { --series: #08776f; }
.series-3 { --series: #9b3bb5; }
.series-4 { --series: #b82b6b; }
.series-5 { --series: #5a6b12; }
@media screen and (prefers-color-scheme: dark) {
  .series-1 { --series: #ffa866; }
  .series-2 { --series: #4fd6c8; }
  .series-3 { --series: #d99bf0; }
  .series-4 { --series: #ff94c0; }
  .series-5 { --series: #bfd465; }
}

.filters { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; }
.filters input[type="search"] { flex: 1 1 calc(100% - 200px); }
.filters select { max-width: 230px; text-overflow: ellipsis; }
.toggle { display: flex; flex: 0 0 190px; align-items: center; gap: 4px; font-size: 13.5px; cursor: pointer; }
.case { border-top: 1px solid var(--line); }
.case > summary { display: grid; grid-template-columns: 130px minmax(0, 1.5fr) minmax(0, 3.2fr) minmax(0, 2.6fr); align-items: center; gap: 2px 14px; padding: 8px 22px; font-size: 13.5px; }
.case > summary::-webkit-details-marker { display: none; }
.case[open] > summary { background: var(--sunken); }
.case code, .preview, .about { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.case[open] code { white-space: normal; overflow-wrap: anywhere; }
.about { text-align: right; }
.case-body { display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px; padding: 12px 22px 20px; }
.facet { display: inline-block; max-width: 100%; margin-right: 18px; }
.facet b { color: var(--ink); font-weight: 520; }
.texts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 380px), 1fr)); gap: 12px; }
.texts h3 { margin-bottom: 4px; }

.dot { display: inline-block; width: 9px; height: 9px; border-radius: 50%; background: var(--tone, color-mix(in srgb, var(--soft) 60%, var(--card))); }
.preview .dot { margin-right: 5px; }
.timeline { padding: 0; list-style: none; font-size: 13.5px; }
.timeline li { display: grid; grid-template-columns: 60px 184px minmax(0, 1fr); gap: 12px; border-radius: 6px; }
.timeline li:is(.good, .bad, .warn) { background: color-mix(in srgb, var(--tone) 8%, transparent); }
.time { padding-top: 6px; text-align: right; color: var(--soft); font-size: 12px; font-variant-numeric: tabular-nums; }
.lanes { display: grid; grid-template-columns: repeat(4, 1fr); text-align: center; }
.lanes-head { color: var(--soft); font-size: 11.5px; padding-bottom: 4px; }
.lane { padding-top: 5px; background: linear-gradient(var(--line), var(--line)) center / 1.5px 100% no-repeat; }
.lane .dot { width: 11px; height: 11px; }
.event { padding: 5px 8px 5px 0; max-height: 14em; overflow: auto; white-space: pre-wrap; overflow-wrap: anywhere; }
mark { color: inherit; border-radius: 3px; background: color-mix(in srgb, var(--tone, var(--warn)) 26%, transparent); }
.event b { display: inline-block; width: 52px; color: var(--tone, var(--soft)); font-size: 12px; font-weight: 600; }

@media (max-width: 720px) {
  .checks li { grid-template-columns: 18px minmax(0, 1fr); padding-inline: 16px; }
  .checks span { grid-column: 2; }
  .panels { padding: 0 12px 12px; }
  .filters input[type="search"], .toggle { flex-basis: 100%; }
  .filters select { flex: 1 1 40%; max-width: 100%; }
  .case > summary { grid-template-columns: fit-content(50%) minmax(0, 1fr); gap: 2px 10px; padding-inline: 16px; }
  .preview, .about { grid-column: 1 / -1; text-align: left; }
  .case-body { padding-inline: 16px; }
  .timeline li { grid-template-columns: 46px 44px minmax(0, 1fr); gap: 8px; }
  .timeline .lanes-head { display: none; }
  .event b { display: block; }
}
@media print { .filters, #case-more { display: none; } }
`;
