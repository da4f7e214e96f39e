import { expect, test } from "vitest";
import { formatCost, formatDuration, formatPercent, formatRate, formatUsage } from "../../src/report/format.js";
import { gate, statusOf } from "../../src/report/gate.js";
import { independentRate } from "../../src/stats/rate.js";

test.each([
  [1, 1_000, { max: 0.05 }, "passed", true],
  [1, 30, { max: 0.05 }, "passed", false],
  [2, 30, { max: 0.05 }, "failed", false],
  [20, 30, { max: 0.05 }, "failed", true],
  [29, 1_000, { max: 2.9 / 100 }, "passed", false],
  [990, 1_000, { min: 0.9 }, "passed", true],
  [8, 10, { min: 0.9 }, "failed", false],
])("%i of %i against %j is %s", (count, of, limit, status, settled) => {
  const check = gate("rate", independentRate(count, of), limit);
  expect(check.status).toBe(status);
  expect(check.detail.includes("does not settle it")).toBe(!settled);
});

test("a gate on an unmeasured rate never passes", () => {
  expect(gate("missed", independentRate(0, 0), { max: 1 })).toEqual({
    name: "missed",
    status: "inconclusive",
    detail: "not measured; must be at most 100%",
  });
});

test("a failure outranks doubt, and doubt outranks a pass", () => {
  const fold = (...statuses) => statusOf(statuses.map((status) => ({ status })));
  expect(fold("passed", "inconclusive", "failed")).toBe("failed");
  expect(fold("passed", "inconclusive")).toBe("inconclusive");
  expect(fold("passed")).toBe("passed");
});

test("rounding never turns a few into none, or most into all", () => {
  expect([0, 0.0001, 0.023, 0.9999, 1].map(formatPercent)).toEqual(["0%", "0.01%", "2.3%", "99.99%", "100%"]);
  expect([0, 0.00042, 12.5, null].map(formatCost)).toEqual(["$0", "$0.00042", "$12.50", "cost unknown"]);
});

test("figures carry their counts and units", () => {
  expect(formatRate(independentRate(2, 87))).toBe("2.3% (2/87; 95% CI 0.6% to 8.0%)");
  expect([0.423, 310.2, 999.7].map(formatDuration)).toEqual(["0.42 ms", "310 ms", "1.0 s"]);
  expect(formatUsage({ calls: 1, inputTokens: 3_400, outputTokens: 8, costUsd: null })).toBe(
    "1 call, 3,400 tokens in, 8 out, cost unknown",
  );
});
