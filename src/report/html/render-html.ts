import { groupBy } from "../../base/collections.js";
import { axisFor, counted, formatCell, toEstimate } from "../format.js";
import { worstFirst } from "../gate.js";
import type { Check, Report, Section, Status } from "../report.js";
import { CASE_LIST_SCRIPT, caseList } from "./case-list.js";
import { curveCard, SERIES } from "./curve-card.js";
import { type Html, html, page } from "./page.js";
import { axisLabels, breakdownCard, intervalPlot, sectionCard } from "./section-card.js";
import { REPORT_STYLES } from "./styles.js";

const MARK_PATHS: Record<Status, string> = {
  passed: "M5.2 9.3l2.6 2.6 5-5.6",
  failed: "M6 6l6 6M12 6l-6 6",
  inconclusive: "M9 4.8v5M9 13.1v.1",
};

/** With more checks than this, those that passed are folded. */
const OPEN_CHECKS = 6;

/** One self-contained page. */
export function renderHtml(report: Report): string {
  const { title, status, curves = [], cases, notes } = report;
  const sections = report.sections.filter(({ rows }) => rows.length > 0);
  const comparison = modelComparison(sections);
  const link = (present: boolean, id: string, name: string) => present && html`<a href="#${id}">${name}</a>`;
  const body = html`<header class="masthead"><span class="brand">modelrig</span><nav>
${link(comparison !== undefined, "models", "Models")}${link(notes.length > 0, "notes", "Notes")}${link(cases.length > 0, "cases", "Cases")}
</nav></header>
<main>
${verdict(report)}
${comparison}
${curves.length > 0 && curveCard(curves)}
${sections.filter(({ detail }) => !detail).map(sectionCard)}
${breakdownCard(sections.filter(({ detail }) => detail))}
${notes.length > 0 && noteList(notes)}
${cases.length > 0 && caseList(cases)}
</main>`;
  const script = cases.length > 0 ? CASE_LIST_SCRIPT : undefined;
  return page({ title: `${title}: ${report.statusLabel ?? status}`, body, styles: REPORT_STYLES, script }).markup;
}

function mark(status: Status): Html {
  return html`<svg class="mark" viewBox="0 0 18 18" role="img" aria-label="${status}"><circle cx="9" cy="9" r="9"/><path d="${MARK_PATHS[status]}"/></svg>`;
}

function verdict({ title, status, statusLabel, headline, next, checks }: Report): Html {
  const item = (check: Check) =>
    html`<li class="${check.status}">${mark(check.status)}<b>${check.name}</b><span>${check.detail}</span></li>\n`;
  const folded = checks.length > OPEN_CHECKS ? checks.filter((check) => check.status === "passed") : [];
  const open = worstFirst(checks).slice(0, checks.length - folded.length);
  const fold = html`<details><summary class="more soft">${counted(folded.length, "check")} passed</summary>
<ul class="checks">${folded.map(item)}</ul></details>`;
  return html`<section class="card verdict ${statusLabel ? "warn" : status}"><header>
<p><span class="status">${mark(status)}${statusLabel ?? status}</span> <span class="soft">${title}</span></p>
<h1>${headline}</h1>${next && html`<p class="next"><b>Next:</b> ${next}</p>`}</header>
<ul class="checks">${open.map(item)}</ul>${folded.length > 0 && fold}</section>`;
}

function noteList(notes: readonly string[]): Html {
  return html`<section class="card" id="notes"><header><h2>Reading these numbers</h2></header>
<ul class="inset notes">${notes.map((note) => html`<li>${note}</li>`)}</ul></section>`;
}

/**
 * For the first main table with several values in a `model` column: one panel per measure that isn't zero throughout.
 * Rows are compared when the labels before their first measure, such as the guard, agree.
 */
function modelComparison(sections: readonly Section[]): Html | undefined {
  for (const { columns, rows, detail } of sections) {
    const modelColumn = columns.findIndex((name) => name.toLowerCase() === "model");
    const modelName = (row: Section["rows"][number]) => formatCell(row[modelColumn] ?? "");
    const models = [...new Set(rows.map(modelName))];
    if (detail || models.length < 2) continue;

    const firstMeasure = columns.findIndex((_, column) => rows.some((row) => typeof row[column] === "object"));
    const groups = groupBy(rows, (row) =>
      row
        .filter((cell, column) => column < firstMeasure && column !== modelColumn && typeof cell === "string")
        .join(", "),
    );
    const panels = [...groups].flatMap(([group, peers]) =>
      columns.flatMap((measure, column) => {
        const drawn = peers.flatMap((row) => {
          const estimate = toEstimate(row[column]);
          return estimate ? [{ model: modelName(row), estimate }] : [];
        });
        if (drawn.length < 2 || drawn.every(({ estimate }) => estimate.point === 0)) return [];
        const axis = axisFor(drawn.map(({ estimate }) => estimate));
        const plots = drawn.map(
          ({ model, estimate }) =>
            html`<div class="series-${models.indexOf(model) % SERIES}"><div class="series">${model}</div>${intervalPlot(estimate, axis)}</div>`,
        );
        return html`<figure><h3>${measure} <span class="soft">${group}</span></h3>${plots}${axisLabels(axis)}</figure>\n`;
      }),
    );
    if (panels.length === 0) continue;
    return html`<section class="card" id="models"><header><h2>Models compared</h2>
<span class="soft">Each panel has its own scale</span></header>
<div class="panels">${panels}</div></section>\n`;
  }
  return undefined;
}
