import { formatPercent } from "../format.js";
import type { Curve, CurvePoint } from "../report.js";
import { type Html, html } from "./page.js";

/** The number of `.series-N` colours in the styles. */
export const SERIES = 6;
const TICKS = [0, 0.01, 0.05, 0.1, 0.25, 0.5, 1];
const [LEFT, TOP, WIDTH, HEIGHT] = [52, 10, 350, 230];

// Square roots spread out the small rates, among which a threshold is chosen.
const across = (share: number) => (LEFT + WIDTH * Math.sqrt(share)).toFixed(1);
const up = (share: number) => (TOP + HEIGHT * (1 - Math.sqrt(share))).toFixed(1);

export function curveCard(curves: readonly Curve[]): Html {
  return html`<section class="card" id="curves"><header><h2>Thresholds</h2>
<span class="soft">Lower left is better. A dot is the setting in use. Point at a line to see its threshold</span></header>
<div class="panels">${curves.map(figure)}</div></section>\n`;
}

/** No threshold lies between two points, so a slope would promise rates that cannot be had. */
function steps(line: readonly CurvePoint[]): string {
  return line.map(({ x, y }, at) => `${across(line[at - 1]?.x ?? x)},${up(y)} ${across(x)},${up(y)}`).join(" ");
}

function figure({ title, axes: [xName, yName], series }: Curve): Html {
  const grid = TICKS.map(
    (tick) => html`<path d="M${across(tick)} ${TOP}v${HEIGHT}M${LEFT} ${up(tick)}h${WIDTH}"/>
<text x="${across(tick)}" y="${TOP + HEIGHT + 15}" text-anchor="middle">${100 * tick}%</text>
<text x="${LEFT - 6}" y="${up(tick)}" dy="3" text-anchor="end">${100 * tick}%</text>`,
  );
  const circle = (style: string, { label, x, y }: CurvePoint) =>
    html`<circle class="${style}" cx="${across(x)}" cy="${up(y)}" r="5"><title>${label}: ${xName} ${formatPercent(x)}, ${yName} ${formatPercent(y)}</title></circle>`;
  const drawn = series.map(
    ({ line, dot }, index) => html`<g class="series-${index % SERIES}">
<polyline points="${steps(line)}"/>${line.map((point) => circle("step", point))}${circle("in-use", dot)}</g>`,
  );
  const legend = series.map(
    ({ name }, index) => html`<span class="facet series series-${index % SERIES}">${name}</span>`,
  );
  return html`<figure><h3>${title}</h3><p>${legend}</p>
<svg class="curve" viewBox="0 0 420 278" role="img" aria-label="${title}">${grid}${drawn}
<text x="${LEFT + WIDTH / 2}" y="274" text-anchor="middle">${xName}</text>
<text transform="translate(10 ${TOP + HEIGHT / 2}) rotate(-90)" text-anchor="middle">${yName}</text></svg></figure>\n`;
}
