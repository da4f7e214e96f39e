import { Chalk } from "chalk";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bakeoffKind, scoreRun } from "../../src/bakeoff/bakeoff-report.js";
import { seededRandom } from "../../src/base/random.js";
import { NO_USAGE } from "../../src/base/usage.js";
import { renderHtml } from "../../src/report/html/render-html.js";
import { renderText } from "../../src/report/terminal/render-text.js";
import { inShard } from "../../src/trials/run-record.js";

const base = { citations_dropped: 0, usage: NO_USAGE, latency_ms: 1 };
/** r: right, w: wrong, i: invalid, f: the provider failed, a: answered with nothing expected. */
const ARM = {
  r: { ...base, outcome: "ok", correct: true },
  w: { ...base, outcome: "ok", correct: false },
  i: { ...base, outcome: "schema_invalid", correct: false },
  f: { ...base, outcome: "provider_unavailable", fault: "server" },
  a: { ...base, outcome: "ok" },
  b: { ...base, outcome: "ok" },
};

function factsOf(counts: Record<string, number>, { repeat = 1, not_run = 0 } = {}) {
  const cases = Object.entries(counts).flatMap(([[before, after], count]) =>
    Array.from({ length: count }, (_, n) => {
      const id = `${before}${after}${n}`;
      const agree = [before, after].includes("f") ? undefined : before === after;
      return { id, group: id, rounds: Array(repeat).fill({ legacy: ARM[before], spotlight: ARM[after], agree }) };
    }),
  );
  const run = { trials: cases.length, not_run, retried_calls: 0, gave_up_on: {}, replayed_models: [] };
  const models = { legacy: "a/b", spotlight: "a/b" };
  return { route: "r", change: { kind: "spotlight" }, models, margin: 0.05, free_text: false, notes: [], run, cases };
}
const scored = (...parameters: Parameters<typeof factsOf>) => scoreRun(factsOf(...parameters));

test.each([
  ["73 identical cases", { rr: 73 }, "equivalent"],
  ["72 identical cases", { rr: 72 }, "inconclusive"],
  ["a clear gain", { rr: 20, wr: 20 }, "inconclusive"],
  ["a clear gain on enough cases", { rr: 60, wr: 20 }, "equivalent"],
  ["lost conformance", { rr: 86, ri: 12, ir: 2 }, "regressed"],
  ["lost values that still conform", { rr: 86, rw: 14 }, "regressed"],
  ["a real loss within the margin", { rr: 980, rw: 20 }, "equivalent"],
  ["a small real loss beside an unsettled measure", { rr: 600, ri: 20, rw: 200, wr: 180 }, "regressed"],
  ["two arms that never conform", { ii: 200 }, "inconclusive"],
  ["two arms that are mostly wrong", { ww: 120, rr: 80 }, "inconclusive"],
  ["a provider that always fails", { ff: 200 }, "inconclusive"],
  ["over 5% failed", { rr: 188, ff: 12 }, "inconclusive"],
  ["a few failures in both arms", { rr: 97, ff: 3 }, "equivalent"],
  ["a few failures in the changed arm alone", { rr: 97, rf: 3 }, "inconclusive"],
  ["agreement with nothing expected", { aa: 80 }, "equivalent"],
  ["conforming answers that differ, with nothing expected", { aa: 150, ab: 50 }, "inconclusive"],
  ["no cases", {}, "inconclusive"],
])("%s", (_name, counts, verdict) => {
  expect(scored(counts).verdict).toBe(verdict);
});

test("2 gained and 12 lost in 100 give Tango's interval", () => {
  const { delta, ci, legacy, spotlight } = scored({ rr: 86, ri: 12, ir: 2 }).conformance;
  expect([legacy.count, spotlight.count, delta]).toEqual([98, 88, -0.1]);
  expect(ci.map((bound) => bound.toFixed(4))).toEqual(["-0.1819", "-0.0310"]);
});

test("10 identical cases need 63 more, however often they are repeated", () => {
  for (const repeat of [1, 20]) {
    expect(scored({ rr: 10 }, { repeat })).toMatchObject({ verdict: "inconclusive", more_cases_needed: 63 });
  }
  expect(scored({ aa: 10 }).more_cases_needed).toBe(63);
});

test("more cases are not advised where they would not help", () => {
  for (const counts of [{ ii: 10 }, { rr: 5, ff: 5 }, { aa: 5, ab: 5 }]) {
    expect(scored(counts).more_cases_needed).toBeNull();
  }
});

test("a run that was cut short settles nothing", () => {
  expect(scored({ rr: 200 }, { not_run: 1 }).verdict).toBe("inconclusive");
  expect(scored({ ri: 200 }, { not_run: 1 }).verdict).toBe("inconclusive");
});

const anyCounts = fc.record(
  Object.fromEntries(["rr", "rw", "wr", "ri", "ii", "rf", "ff"].map((kind) => [kind, fc.nat(kind === "rr" ? 300 : 6)])),
);

test("merged shards are the whole run, and the report's status is its verdict", () => {
  fc.assert(
    fc.property(anyCounts, fc.integer({ min: 1, max: 4 }), (counts, count) => {
      const facts = factsOf(counts);
      const shards = Array.from({ length: count }, (_, at) => {
        const cases = inShard(facts.cases, { index: at + 1, count });
        return scoreRun({ ...facts, cases, run: { ...facts.run, trials: cases.length } });
      });
      const whole = scoreRun(facts);
      expect(bakeoffKind.merge(shards)).toEqual(whole);
      const status = { equivalent: "passed", regressed: "failed", inconclusive: "inconclusive" }[whole.verdict];
      expect(bakeoffKind.toReport(whole).status).toBe(status);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test("a provider failure on a lost case never earns equivalence", () => {
  fc.assert(
    fc.property(fc.nat(300), fc.nat(12), (rr, lost) => {
      if (scored({ rr, rf: lost }).verdict === "equivalent")
        expect(scored({ rr, ri: lost }).verdict).toBe("equivalent");
    }),
    { seed: 2, numRuns: 60 },
  );
});

test("twenty fields that waver alike in both arms are rarely called a regression", () => {
  const random = seededRandom(1);
  const match = () => ({ kept: random() < 0.8, steady: random() < 0.8 });
  const verdicts = Array.from({ length: 60 }, () => {
    const facts = factsOf({ ab: 60 });
    for (const { rounds } of facts.cases) {
      const fields = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`f${n}`, match()]));
      rounds[0] = { ...rounds[0], fields, control: NO_USAGE };
    }
    return scoreRun(facts).verdict;
  });
  expect(verdicts.filter((verdict) => verdict === "regressed").length).toBeLessThanOrEqual(3);
});

test("a report gives the next step, draws the margin, colours a gain as one, and lists every case that differs", () => {
  const facts = factsOf({ rr: 70, wr: 9, rw: 1, ww: 2 });
  facts.cases[0].rounds[0] = { ...facts.cases[0].rounds[0], agree: false, input: "the input", expected: "the label" };
  const report = bakeoffKind.toReport(scoreRun(facts));
  const listed = report.cases.filter(({ wrong }) => wrong);
  expect(listed.find(({ id }) => id === "rr0").texts).toMatchObject({ input: "the input", expected: "the label" });
  expect([...new Set(listed.map(({ outcome, tone }) => `${outcome}: ${tone}`))]).toEqual([
    "lost: bad",
    "gained: good",
    "differs: warn",
    "both wrong: warn",
  ]);
  const text = renderText(report, { chalk: new Chalk({ level: 0 }), width: 200 });
  expect(text).toMatch(/^PASSED.*\nEquivalent.*\nNext: You can switch/);
  expect(text).toContain("✓ wr0: gained");
  expect(renderHtml(report)).toMatch(/Next:<\/b> You can switch.*class="limit"/s);
});
