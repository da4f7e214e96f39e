// How many model calls show two arms to be equivalent: with the paired interval, and with an unpaired one.
// Run: node tools/bench/paired.js
import { pathToFileURL } from "node:url";
import { importSource } from "./support/source.js";

const MARGIN = 0.05;
const EXPERIMENTS = 4_000;
const STEP = 5;
const MOST_CASES = 1_500;
/** The arms are equally good. `flipping` is the share of cases that one arm passes and the other fails. */
const WORLDS = [
  { conformance: 0.9, flipping: 0.02 },
  { conformance: 0.9, flipping: 0.05 },
  { conformance: 0.9, flipping: 0.1 },
  { conformance: 0.8, flipping: 0.02 },
  { conformance: 0.98, flipping: 0.02 },
];

/** One row per world and chance of reaching `equivalent`. A case costs two calls under either test. */
export async function pairedRows(isWanted = () => true) {
  const { seededRandom } = await importSource("src/base/random.ts");
  const { independentRate } = await importSource("src/stats/rate.ts");
  const { tango } = await importSource("src/stats/paired-delta.ts");

  const lowerBounds = {
    paired: ({ gained, lost }, cases) => tango(gained / cases, lost / cases, cases)[0],
    // Newcombe's interval, built from each arm's Wilson interval: the usual choice for two independent rates.
    unpaired: ({ both, gained, lost }, cases) => {
      const [before, after] = [both + lost, both + gained].map((count) => independentRate(count, cases));
      const reach = Math.hypot(after.count / cases - after.ci[0], before.ci[1] - before.count / cases);
      return (gained - lost) / cases - reach;
    },
  };

  return WORLDS.filter(isWanted).flatMap((world) => {
    // An unpaired test is valid only for arms that get different cases, so it is given those.
    const paired = powerCurve(lowerBounds.paired, sameCase(world, seededRandom(1)));
    const unpaired = powerCurve(lowerBounds.unpaired, separateCases(world, seededRandom(2)));
    // Or it is misapplied to the same cases, which is how two separate evaluations are usually compared.
    const unpairedOnSame = powerCurve(lowerBounds.unpaired, sameCase(world, seededRandom(1)));
    return [0.5, 0.8].map((power) => {
      const calls = (curve) => 2 * STEP * (curve.findLastIndex((share) => share < power) + 2);
      return {
        ...world,
        power,
        pairedCalls: calls(paired),
        unpairedCalls: calls(unpaired),
        unpairedSameCasesCalls: calls(unpairedOnSame),
        timesFewer: Number((Math.min(calls(unpaired), calls(unpairedOnSame)) / calls(paired)).toFixed(1)),
      };
    });
  });
}

function sameCase({ conformance, flipping }, random) {
  return () => {
    const roll = random();
    return [roll < conformance, roll >= flipping / 2 && roll < conformance + flipping / 2];
  };
}

function separateCases({ conformance }, random) {
  return () => [random() < conformance, random() < conformance];
}

/** The share of experiments whose lower bound is above the margin, after every `STEP` cases, until it passes 90%. */
function powerCurve(lowerBound, drawCase) {
  const tallies = Array.from({ length: EXPERIMENTS }, () => ({ both: 0, gained: 0, lost: 0 }));
  const curve = [];
  for (let cases = STEP; !(curve.at(-1) > 0.9); cases += STEP) {
    if (cases > MOST_CASES) throw new Error(`${MOST_CASES} cases did not settle it.`);
    for (const tally of tallies) {
      for (let added = 0; added < STEP; added++) {
        const [before, after] = drawCase();
        if (before && after) tally.both += 1;
        else if (after) tally.gained += 1;
        else if (before) tally.lost += 1;
      }
    }
    curve.push(tallies.filter((tally) => lowerBound(tally, cases) > -MARGIN).length / EXPERIMENTS);
  }
  return curve;
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href) console.table(await pairedRows());
