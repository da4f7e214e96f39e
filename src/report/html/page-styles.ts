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
