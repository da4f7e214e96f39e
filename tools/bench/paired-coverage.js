// How often the 95% intervals hold the true value, by seeded simulation.
// Run: node tools/bench/paired-coverage.js
import { importSource } from "./support/source.js";

const { rateOf } = await importSource("src/stats/rate.ts");
const { pairedDelta } = await importSource("src/stats/paired-delta.ts");
const { coverage, flipWith, hitWith } = await importSource("test/stats/simulated-cases.ts");

const SAMPLES = 4_000;
const DESIGNS = {
  "no repeats": { sizes: [1], steadiness: 0 },
  "3 independent repeats": { sizes: [3], steadiness: 0 },
  "3 repeats, 60% steady": { sizes: [3], steadiness: 0.6 },
  "groups of 1 to 20, all steady": { sizes: [1, 1, 1, 2, 20], steadiness: 1 },
};

const rows = Object.entries(DESIGNS).flatMap(([design, shape]) =>
  [20, 100, 1_000].map((cases) => {
    const percent = (...rest) => (100 * coverage({ cases, ...shape }, ...rest, SAMPLES)).toFixed(1);
    const ofRate = (share) => percent(share, hitWith(share), (sample) => rateOf(sample).ci);
    const ofDelta = (gain, loss) => percent(gain - loss, flipWith(gain, loss), (sample) => pairedDelta(sample).ci);
    return {
      design,
      cases,
      "rate 50%": ofRate(0.5),
      "rate 90%": ofRate(0.9),
      "rate 99.5%": ofRate(0.995),
      "+2% -12%": ofDelta(0.02, 0.12),
      "+1% -1%": ofDelta(0.01, 0.01),
      "+0% -5%": ofDelta(0, 0.05),
    };
  }),
);
console.table(rows);
