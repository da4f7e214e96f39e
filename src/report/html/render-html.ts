import { counted } from "../format.js";
import { worstFirst } from "../gate.js";
import type { Check, Report, Status } from "../report.js";
import { caseList } from "./case-list.js";
import { CASE_LIST_SCRIPT } from "./case-list-script.js";
import { modelComparison } from "./model-comparison.js";
import { type Html, html, page } from "./page.js";
import { REPORT_STYLES } from "./report-styles.js";
import { breakdownCard, sectionCard } from "./section-card.js";

const MARK_PATHS: Record<Status, string> = {
  passed: "M5.2 9.3l2.6 2.6 5-5.6",
  failed: "M6 6l6 6M12 6l-6 6",
  inconclusive: "M9 4.8v5M9 13.1v.1",
};

/** With more checks than this, those that passed are folded. */
const OPEN_CHECKS = 6;

/** One self-contained page. */
export function renderHtml(report: Report): string {
  const { title, status, cases, notes } = report;
  const sections = report.sections.filter(({ rows }) => rows.length > 0);
  const comparison = modelComparison(sections);
  const link = (present: boolean, id: string, name: string) => present && html`<a href="#${id}">${name}</a>`;
  const body = html`<header class="masthead"><span class="brand">modelrig</span><nav>
${link(comparison !== undefined, "models", "Models")}${link(notes.length > 0, "notes", "Notes")}${link(cases.length > 0, "cases", "Cases")}
</nav></header>
<main>
${verdict(report)}
${comparison}
${sections.filter(({ detail }) => !detail).map(sectionCard)}
${breakdownCard(sections.filter(({ detail }) => detail))}
${notes.length > 0 && noteList(notes)}
${cases.length > 0 && caseList(cases)}
</main>`;
  const script = cases.length > 0 ? CASE_LIST_SCRIPT : undefined;
  return page({ title: `${title}: ${status}`, body, styles: REPORT_STYLES, script }).markup;
}

function mark(status: Status): Html {
  return html`<svg class="mark" viewBox="0 0 18 18" role="img" aria-label="${status}"><circle cx="9" cy="9" r="9"/><path d="${MARK_PATHS[status]}"/></svg>`;
}

function verdict({ title, status, headline, checks }: Report): Html {
  const item = (check: Check) =>
    html`<li class="${check.status}">${mark(check.status)}<b>${check.name}</b><span>${check.detail}</span></li>\n`;
  const folded = checks.length > OPEN_CHECKS ? checks.filter((check) => check.status === "passed") : [];
  const open = worstFirst(checks).slice(0, checks.length - folded.length);
  const fold = html`<details><summary class="more soft">${counted(folded.length, "check")} passed</summary>
<ul class="checks">${folded.map(item)}</ul></details>`;
  return html`<section class="card verdict ${status}"><header>
<p><span class="status">${mark(status)}${status}</span> <span class="soft">${title}</span></p>
<h1>${headline}</h1></header>
<ul class="checks">${open.map(item)}</ul>${folded.length > 0 && fold}</section>`;
}

function noteList(notes: readonly string[]): Html {
  return html`<section class="card" id="notes"><header><h2>Reading these numbers</h2></header>
<ul class="inset notes">${notes.map((note) => html`<li>${note}</li>`)}</ul></section>`;
}
