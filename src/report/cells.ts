import type { Interval } from "../stats/rate.js";
import { deltaFigure, type Figure, rateFigure } from "./format.js";
import type { Cell } from "./report.js";

/** A cell that has an interval to draw. */
export interface Estimate extends Figure {
  kind: "rate" | "delta";
  point: number;
  ci: Interval;
}

/** `undefined` for text, a number, and what was not measured. */
export function estimateOf(cell: Cell | undefined): Estimate | undefined {
  if (typeof cell !== "object") return undefined;
  if ("rate" in cell) {
    const { count, of, ci } = cell.rate;
    const figure = rateFigure(cell.rate);
    return figure && ci ? { ...figure, kind: "rate", point: count / of, ci } : undefined;
  }
  const { delta, ci } = cell.delta;
  const figure = deltaFigure(cell.delta);
  return figure && ci && delta !== null ? { ...figure, kind: "delta", point: delta, ci } : undefined;
}

const ROUND_LIMITS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5];

/** The smallest round axis that holds every interval: from 0 for rates, and around 0 for differences. */
export function axisFor(estimates: readonly Estimate[]): Interval {
  const reach = estimates.reduce((most, { ci }) => Math.max(most, -ci[0], ci[1]), 0);
  const limit = ROUND_LIMITS.find((round) => round >= reach) ?? 1;
  return [estimates.some(({ kind }) => kind === "delta") ? -limit : 0, limit];
}

/** Where a value lies on an axis, from 0 to 1. */
export function placeOn([from, to]: Interval, value: number): number {
  return Math.min(1, Math.max(0, (value - from) / (to - from)));
}

export function isNumberColumn(rows: readonly Cell[][], column: number): boolean {
  return rows.length > 0 && rows.every((row) => typeof row[column] === "number");
}
