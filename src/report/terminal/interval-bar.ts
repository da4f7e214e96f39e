import type { ChalkInstance } from "chalk";
import type { Interval } from "../../stats/rate.js";
import { type Estimate, placeOn } from "../cells.js";

/** Odd, so that zero has the middle cell in a bar of differences. */
const BAR_WIDTH = 11;

/** `··━━●━━····`: the interval and its point estimate. It reads without colour. */
export function intervalBar({ kind, point, ci }: Estimate, axis: Interval, chalk: ChalkInstance): string {
  const cellOf = (value: number) => Math.round(placeOn(axis, value) * (BAR_WIDTH - 1));
  return Array.from({ length: BAR_WIDTH }, (_, cell) => {
    const inside = cell >= cellOf(ci[0]) && cell <= cellOf(ci[1]);
    const atZero = kind === "delta" && cell === cellOf(0);
    if (cell === cellOf(point)) return chalk.cyan("●");
    if (atZero) return ci[0] <= 0 && ci[1] >= 0 ? chalk.cyan("┿") : chalk.dim("│");
    return inside ? chalk.cyan("━") : chalk.dim("·");
  }).join("");
}
