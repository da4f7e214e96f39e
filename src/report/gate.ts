import type { Rate } from "../stats/rate.js";
import { formatRate, NOT_MEASURED } from "./format.js";
import type { Check, Status } from "./report.js";

/** A share from 0 to 1. A rate equal to its limit passes. */
export type Limit = { max: number } | { min: number };

/** Absorbs the rounding in a limit such as `2.9%`, which is not exactly 29 / 1000. */
const ROUNDING = 1e-12;

/** Compares the point estimate with the limit, and says so when the interval reaches across it. */
export function gate(name: string, rate: Rate, limit: Limit): Check {
  const [bound, wording] = "max" in limit ? [limit.max, "at most"] : [limit.min, "at least"];
  const wanted = `${wording} ${Number((bound * 100).toPrecision(10))}%`;
  if (rate.ci === null) return { name, status: "inconclusive", detail: `${NOT_MEASURED}; must be ${wanted}` };

  const meets = (share: number) => ("max" in limit ? share <= bound + ROUNDING : share >= bound - ROUNDING);
  const doubt = meets(rate.ci[0]) === meets(rate.ci[1]) ? "" : "; the interval does not settle it";
  return {
    name,
    status: meets(rate.count / rate.of) ? "passed" : "failed",
    detail: `${formatRate(rate)}; must be ${wanted}${doubt}`,
  };
}

/** One failure fails the run; otherwise one inconclusive check leaves it inconclusive. */
export function statusOf(checks: readonly { status: Status }[]): Status {
  if (checks.some(({ status }) => status === "failed")) return "failed";
  return checks.some(({ status }) => status === "inconclusive") ? "inconclusive" : "passed";
}

export function worstFirst(checks: readonly Check[]): Check[] {
  const order: Status[] = ["failed", "inconclusive", "passed"];
  return checks.toSorted((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
}
