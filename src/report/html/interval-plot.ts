import type { Interval } from "../../stats/rate.js";
import { type Estimate, placeOn } from "../cells.js";
import { type Html, html } from "./page.js";

/** The numbers over their plot. Positions are SVG attributes, because the page's policy blocks inline styles. */
export function intervalPlot({ kind, value, counts, interval, point, ci }: Estimate, axis: Interval): Html {
  const x = (at: number) => `${(placeOn(axis, at) * 100).toFixed(2)}%`;
  const tick = (at: number) => html`<line class="tick" x1="${x(at)}" x2="${x(at)}" y1="5" y2="11"/>`;
  return html`<div class="figure"><b>${value}</b> <span>${counts}</span> <span title="95% interval">${interval}</span></div>
<svg class="plot" aria-hidden="true"><line class="track" x2="100%" y1="8" y2="8"/>${[...axis, (axis[0] + axis[1]) / 2].map(tick)}
${kind === "delta" && html`<line class="zero" x1="${x(0)}" x2="${x(0)}" y1="1" y2="15"/>`}
<line class="range" x1="${x(ci[0])}" x2="${x(ci[1])}" y1="8" y2="8"/><circle class="point" cx="${x(point)}" cy="8" r="5"/></svg>`;
}

/** The labels of an axis's start, middle and end: points for differences, and percentages for rates. */
export function tickLabels([from, to]: Interval): string[] {
  return [from, (from + to) / 2, to].map((at) => {
    const size = Number((at * 100).toFixed(1));
    return from < 0 ? `${size > 0 ? "+" : ""}${size}` : `${size}%`;
  });
}

export function axisLabels(axis: Interval): Html {
  const labels = tickLabels(axis).map((label) => html`<span>${label}</span>`);
  return html`<div class="axis" aria-hidden="true">${labels}</div>`;
}
