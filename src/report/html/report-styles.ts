/** What a report adds to the shared styles: the verdict, the model panels, the case list and timelines. */
export const REPORT_STYLES = `
.verdict { background: linear-gradient(color-mix(in srgb, var(--tone) 9%, var(--card)), var(--card) 150px); border-color: color-mix(in srgb, var(--tone) 32%, var(--line)); }
.verdict > header { display: block; padding-block: 22px 20px; }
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
