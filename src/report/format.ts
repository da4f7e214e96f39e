import { groupBy } from "../base/collections.js";
import type { Usage } from "../base/usage.js";
import type { PairedDelta } from "../stats/paired-delta.js";
import type { Percentiles } from "../stats/percentiles.js";
import type { Interval, Rate } from "../stats/rate.js";
import type { CaseRow, Cell } from "./report.js";

export const NOT_MEASURED = "not measured";

/** `12,345`. Not `toLocaleString`, whose first call loads locale data. */
export function formatNumber(value: number): string {
  if (!Number.isInteger(value)) return String(Number(value.toPrecision(6)));
  return String(value).replace(/\B(?=(?:\d{3}){1,7}$)/g, ",");
}

/** `1 case`, `2 cases`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** `timeout 3, server 1` */
export function formatTally(words: readonly string[]): string {
  return Array.from(groupBy(words, String), ([word, { length }]) => `${word} ${length}`).join(", ");
}

/** One decimal, or more where rounding would show a share as 0% or 100% although it is neither. */
function hundredths(share: number): string {
  const value = Math.abs(share) * 100;
  for (let decimals = 1; decimals <= 5; decimals++) {
    const text = value.toFixed(decimals);
    if (Number(text) % 100 !== 0) return text;
  }
  return value.toFixed(0);
}

/** `2.3%` */
export function formatPercent(share: number): string {
  return `${hundredths(share)}%`;
}

/** `+2.3`, `-2.3` or `0`: a difference of shares, in percentage points. */
export function formatPoints(difference: number): string {
  const size = hundredths(difference);
  return size === "0" ? size : `${difference < 0 ? "-" : "+"}${size}`;
}

/** `0.6% to 8.0%` */
function formatInterval([low, high]: Interval, formatBound = formatPercent): string {
  return `${formatBound(low)} to ${formatBound(high)}`;
}

/** A measurement in pieces, for renderers that line them up or style them apart. */
export interface Figure {
  value: string;
  counts: string;
  interval: string;
}

function rateFigure({ count, of, ci }: Rate): Figure | null {
  if (ci === null) return null;
  const counts = `${formatNumber(count)}/${formatNumber(of)}`;
  return { value: formatPercent(count / of), counts, interval: formatInterval(ci) };
}

function deltaFigure({ pairs, gained, lost, delta, ci }: PairedDelta): Figure | null {
  if (delta === null || ci === null) return null;
  const counts = `${formatNumber(gained)} up, ${formatNumber(lost)} down of ${formatNumber(pairs)}`;
  return { value: `${formatPoints(delta)} pts`, counts, interval: formatInterval(ci, formatPoints) };
}

function formatFigure(figure: Figure | null): string {
  return figure ? `${figure.value} (${figure.counts}; 95% CI ${figure.interval})` : NOT_MEASURED;
}

/** `2.3% (2/87; 95% CI 0.6% to 8.0%)` */
export function formatRate(rate: Rate): string {
  return formatFigure(rateFigure(rate));
}

/** `-10.0 pts (2 up, 12 down of 100; 95% CI -18.2 to -3.1)` */
export function formatDelta(delta: PairedDelta): string {
  return formatFigure(deltaFigure(delta));
}

export function formatCell(cell: Cell): string {
  if (typeof cell === "string") return cell;
  if (typeof cell === "number") return formatNumber(cell);
  return "rate" in cell ? formatRate(cell.rate) : formatDelta(cell.delta);
}

/** `$1.25`, `$0.00042`, or `cost unknown`: an unknown price is never shown as free. */
export function formatCost(costUsd: number | null): string {
  if (costUsd === null) return "cost unknown";
  if (costUsd === 0) return "$0";
  return `$${costUsd.toFixed(Math.min(10, Math.max(2, 1 - Math.floor(Math.log10(costUsd)))))}`;
}

/** `12 calls, 3,400 tokens in, 80 out, $0.0042` */
export function formatUsage({ calls, inputTokens, outputTokens, costUsd }: Usage): string {
  if (calls === 0) return "no model calls";
  const tokens =
    inputTokens === 0
      ? "tokens not reported"
      : `${counted(inputTokens, "token")} in, ${formatNumber(outputTokens)} out`;
  return `${counted(calls, "call")}, ${tokens}, ${formatCost(costUsd)}`;
}

/** `0.42 ms`, `310 ms`, `3.5 s` */
export function formatDuration(ms: number): string {
  if (ms >= 999.5) return `${(ms / 1000).toFixed(1)} s`;
  return `${ms < 10 ? Number(ms.toPrecision(2)) : Math.round(ms)} ms`;
}

/** `p50 310 ms, p95 1.2 s` */
export function formatLatency(latency: Percentiles | null): string {
  return latency ? `p50 ${formatDuration(latency.p50)}, p95 ${formatDuration(latency.p95)}` : NOT_MEASURED;
}

/** A cell that has an interval to draw. */
export interface Estimate extends Figure {
  kind: "rate" | "delta";
  point: number;
  ci: Interval;
  limit?: number;
}

/** `undefined` for text, a number, and what was not measured. */
export function toEstimate(cell: Cell | undefined): Estimate | undefined {
  if (typeof cell !== "object") return undefined;
  if ("rate" in cell) {
    const { count, of, ci } = cell.rate;
    const figure = rateFigure(cell.rate);
    return figure && ci ? { ...figure, kind: "rate", point: count / of, ci } : undefined;
  }
  const { delta, ci } = cell.delta;
  const figure = deltaFigure(cell.delta);
  return figure && ci && delta !== null ? { ...figure, kind: "delta", point: delta, ci, limit: cell.limit } : undefined;
}

const ROUND_LIMITS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5];

/** The smallest round axis that holds every interval: from 0 for rates, and around 0 for differences. */
export function axisFor(estimates: readonly Estimate[]): Interval {
  const reach = estimates.reduce((most, { ci, limit = 0 }) => Math.max(most, -ci[0], ci[1], Math.abs(limit)), 0);
  const limit = ROUND_LIMITS.find((round) => round >= reach) ?? 1;
  return [estimates.some(({ kind }) => kind === "delta") ? -limit : 0, limit];
}

/** Where a value lies on an axis, from 0 to 1. */
export function placeOn([from, to]: Interval, value: number): number {
  return Math.min(1, Math.max(0, (value - from) / (to - from)));
}

/** `case-7: missed (tripwire, builtin)` */
export function formatCaseHeading({ id, outcome, facets }: CaseRow): string {
  const about = Object.values(facets).filter(Boolean).join(", ");
  return `${id}: ${outcome}${about && ` (${about})`}`;
}

export function isNumberColumn(rows: readonly Cell[][], column: number): boolean {
  return rows.length > 0 && rows.every((row) => typeof row[column] === "number");
}
