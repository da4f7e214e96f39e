import type { Interval } from "../../stats/rate.js";
import { clip } from "../escape.js";
import { axisFor, counted, type Estimate, formatCell, isNumberColumn, placeOn, toEstimate } from "../format.js";
import type { Section } from "../report.js";
import { type Html, html } from "./page.js";

const MOST_ROWS = 2_000;
/** Breakdowns start unfolded when they have no more rows than this in all. */
const OPEN_ROWS = 12;
const CELL_CHARS = 2_000;

/** A section as a titled table. */
export function sectionCard(section: Section): Html {
  const hasPlots = section.rows.some((row) => row.some(toEstimate));
  const hasLimit = section.rows.some((row) => row.some((cell) => toEstimate(cell)?.limit !== undefined));
  const legend =
    hasPlots &&
    html`<span class="soft">Bands are 95% intervals${hasLimit && ", and the dashed line is the margin"}</span>`;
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
  const estimates = shown.map((row) => row.map(toEstimate));
  const chooseAxis = (wanted: string) =>
    axisFor(estimates.flat().flatMap((each) => (each?.kind === wanted ? each : [])));
  const axes = { rate: chooseAxis("rate"), delta: chooseAxis("delta") };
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

/** The numbers over their plot. Positions are SVG attributes, because the page's policy blocks inline styles. */
export function intervalPlot({ kind, value, counts, interval, point, ci, limit }: Estimate, axis: Interval): Html {
  const x = (at: number) => `${(placeOn(axis, at) * 100).toFixed(2)}%`;
  const tick = (at: number) => html`<line class="tick" x1="${x(at)}" x2="${x(at)}" y1="5" y2="11"/>`;
  return html`<div class="figure"><b>${value}</b> <span>${counts}</span> <span title="95% interval">${interval}</span></div>
<svg class="plot" aria-hidden="true"><line class="track" x2="100%" y1="8" y2="8"/>${[...axis, (axis[0] + axis[1]) / 2].map(tick)}
${kind === "delta" && html`<line class="zero" x1="${x(0)}" x2="${x(0)}" y1="1" y2="15"/>`}
${limit !== undefined && html`<line class="limit" x1="${x(limit)}" x2="${x(limit)}" y1="0" y2="16"/>`}<line class="range" x1="${x(ci[0])}" x2="${x(ci[1])}" y1="8" y2="8"/><circle class="point" cx="${x(point)}" cy="8" r="5"/></svg>`;
}

/** The labels of an axis's start, middle and end: points for differences, and percentages for rates. */
function tickLabels([from, to]: Interval): string[] {
  return [from, (from + to) / 2, to].map((at) => {
    const size = Number((at * 100).toFixed(1));
    return from < 0 ? `${size > 0 ? "+" : ""}${size}` : `${size}%`;
  });
}

export function axisLabels(axis: Interval): Html {
  const labels = tickLabels(axis).map((label) => html`<span>${label}</span>`);
  return html`<div class="axis" aria-hidden="true">${labels}</div>`;
}
