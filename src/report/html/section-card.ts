import { axisFor, estimateOf, isNumberColumn } from "../cells.js";
import { clip } from "../escape.js";
import { counted, formatCell } from "../format.js";
import type { Section } from "../report.js";
import { axisLabels, intervalPlot, tickLabels } from "./interval-plot.js";
import { type Html, html } from "./page.js";

const MOST_ROWS = 2_000;
/** Breakdowns start open while all their rows together are this few. */
const OPEN_ROWS = 12;
const CELL_CHARS = 2_000;

/** A section as a titled table. */
export function sectionCard(section: Section): Html {
  const hasPlots = section.rows.some((row) => row.some(estimateOf));
  const legend = hasPlots && html`<span class="soft">Bands are 95% intervals</span>`;
  return html`<section class="card"><header><h2>${section.title}</h2>${legend}</header>${table(section)}</section>\n`;
}

/** Several sections in one card, each folded under its title. */
export function breakdownCard(sections: readonly Section[]): Html | undefined {
  if (sections.length === 0) return undefined;
  let rowsSoFar = 0;
  const folds = sections.map((section) => {
    rowsSoFar += section.rows.length;
    return html`<details${rowsSoFar <= OPEN_ROWS && " open"}><summary class="more"><h3>${section.title}</h3>
<span class="soft">${counted(section.rows.length, "row")}</span></summary>${table(section)}</details>\n`;
  });
  return html`<section class="card"><header><h2>In detail</h2></header>${folds}</section>\n`;
}

/** A table's rates share one axis, and its differences another, so they compare by eye. */
export function table({ columns, rows }: Section): Html {
  const shown = rows.slice(0, MOST_ROWS);
  const estimates = shown.map((row) => row.map(estimateOf));
  const axisOf = (wanted: string) => axisFor(estimates.flat().flatMap((each) => (each?.kind === wanted ? each : [])));
  const axes = { rate: axisOf("rate"), delta: axisOf("delta") };
  const layouts = columns.map((name, column) => {
    const [kind, ...otherKinds] = new Set(estimates.flatMap((row) => row[column]?.kind ?? []));
    const style = kind ? "estimate" : isNumberColumn(shown, column) ? "number" : "text";
    return { name, style, axis: kind && otherKinds.length === 0 ? axes[kind] : undefined };
  });

  const head = layouts.map(
    ({ name, style, axis }) => html`<th scope="col" class="${style}">${name}${axis && axisLabels(axis)}</th>`,
  );
  const body = shown.map((row, index) => {
    const cells = layouts.map(({ name, style }, column) => {
      const cell = row[column] ?? "";
      const estimate = estimates[index]?.[column];
      const text = clip(formatCell(cell), CELL_CHARS);
      const plain = typeof cell === "object" ? html`<span class="soft">${text}</span>` : text;
      const content = estimate ? intervalPlot(estimate, axes[estimate.kind]) : plain;
      // A narrow screen shows this label in place of the header and its axis.
      const [from, , to] = estimate ? tickLabels(axes[estimate.kind]) : [];
      return html`<td class="${style}" data-label="${name}${estimate && ` (scale ${from} to ${to})`}">${content}</td>`;
    });
    return html`<tr>${cells}</tr>\n`;
  });
  const left = rows.length - shown.length;
  return html`<div class="scroll"><table class="stacks"><thead><tr>${head}</tr></thead><tbody>\n${body}</tbody></table></div>
${left > 0 && html`<p class="more soft">… and ${counted(left, "more row")}. The text report lists them with --verbose.</p>`}`;
}
