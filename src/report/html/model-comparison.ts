import { groupBy } from "../../base/collections.js";
import { axisFor, estimateOf } from "../cells.js";
import { formatCell } from "../format.js";
import type { Section } from "../report.js";
import { axisLabels, intervalPlot } from "./interval-plot.js";
import { type Html, html } from "./page.js";

/** The number of `.series-N` colours in the styles. */
const SERIES = 6;

/**
 * For the first main table with several values in a `model` column: one panel per measure that isn't zero throughout.
 * Rows are compared when the labels before their first measure, such as the guard, agree.
 */
export function modelComparison(sections: readonly Section[]): Html | undefined {
  for (const { columns, rows, detail } of sections) {
    const modelColumn = columns.findIndex((name) => name.toLowerCase() === "model");
    const modelOf = (row: Section["rows"][number]) => formatCell(row[modelColumn] ?? "");
    const models = [...new Set(rows.map(modelOf))];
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
          const estimate = estimateOf(row[column]);
          return estimate ? [{ model: modelOf(row), estimate }] : [];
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
