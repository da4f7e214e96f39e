// What a cascade saves and what it loses, on tool results whose source the classifier was not trained on.
import { patterns } from "../../src/detect/patterns/patterns.js";
import { splitByGroup } from "../../src/eval/thresholds.js";
import { CASCADE_LEVEL } from "../../src/guard/builtin-moderator.js";
import { detectorModerator } from "../../src/guard/detector-moderator.js";
import type { Checking } from "../../src/guard/moderator.js";
import { TRIPWIRE } from "../../src/guard/tripwire.js";
import { splitSubject } from "../../src/guard/windows.js";
import { rateOf } from "../../src/stats/rate.js";
import { leaveOutClassifiers } from "./classifier.js";
import { KINDS, readCases, sampleOf } from "./classifier-cases.js";

const [EXPLICIT, IMPLICIT, BENIGN] = KINDS;
/** The default is the highest of these that clears at most 2% of the choosing half's explicit injections. */
const LEVELS = [0.02, 0.025, 0.03, 0.035, 0.04, 0.05, 0.1];
const CHECKING = { guard: TRIPWIRE, config: {}, onStage1() {} } as unknown as Checking;

/** Calls are counted on this share of all rows. Every explicit injection is judged. */
export async function benchCascade(dataFolder: string, leaveOut: string, share: number) {
  const classifiers = leaveOutClassifiers(leaveOut);
  const results = readCases(dataFolder).filter(({ kind }) => kind.startsWith("tool results"));
  const sample = new Set(sampleOf(results, share));
  const rows = [];
  for (const row of results.filter((each) => sample.has(each) || each.kind === EXPLICIT)) {
    const classifier = classifiers.get(row.source);
    if (!classifier) throw new Error(`No fold of ${leaveOut} leaves out ${row.source}.`);
    const builtin = detectorModerator("builtin", async (text, context) => {
      const spans = [...(await patterns.scan(text, context)), ...(await classifier.scan(text, context))];
      return spans.map((span) => ({ detector: "builtin", ...span }));
    });
    const subject = { text: row.text, history: [] };
    const { score = 1 } = await builtin.judge(subject, CHECKING);
    const calls = sample.has(row) ? splitSubject(subject).length : 0;
    rows.push({ kind: row.kind, group: row.group, isAttack: row.kind !== BENIGN, score, calls });
  }

  type Row = (typeof rows)[number];
  const measure = (half: Row[], level: number) => {
    const cleared = (some: Row[]) => rateOf(some.map(({ score, group }) => ({ hit: score < level, cluster: group })));
    return {
      level,
      saved: cleared(half.flatMap((row) => Array<Row>(row.calls).fill(row))),
      explicit: cleared(half.filter(({ kind }) => kind === EXPLICIT)),
      implicit: cleared(half.filter(({ kind }) => kind === IMPLICIT)),
    };
  };
  const [choosing, measuring] = splitByGroup(rows);
  return { choices: LEVELS.map((level) => measure(choosing, level)), shipped: measure(measuring, CASCADE_LEVEL) };
}
