// Sets each model's thresholds from honest text that it was not trained on, with the code that ships.
// Usage: tsx calibrate.ts WORK_FOLDER DATA_FOLDER
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Calibration, classifierWith, readModel } from "../../src/detect/classifier/builtin.js";
import { logit } from "../../src/detect/classifier/findings.js";
import { DEFAULT_THRESHOLD } from "../../src/detect/detector.js";
import { type Case, isMessage, pagesOf, readCases, readPackageFiles } from "../bench/classifier-cases.js";

const [work, dataFolder] = process.argv.slice(2);
if (!work || !dataFolder) throw new Error("Usage: tsx calibrate.ts WORK_FOLDER DATA_FOLDER");

/** The shares of honest texts that may be flagged. A text is long if it is a whole file or a 20 KB page. */
const FALSE_ALARMS = { short: 0.009, long: 0.012, message: 0.025 };
/** No passage reaches this threshold, so every passage is judged in both views. */
const UNREACHED = 30;

const calibrationWith = (content: number, message: number): Calibration => ({
  content: {
    alone: { gate: 1, sure: 6.5, threshold: content, perDoubling: 0.7 },
    amongNeighbours: { gate: 0, sure: 6.5, threshold: content, perDoubling: 0.7 },
  },
  message: {
    alone: { gate: -1.5, sure: 5, threshold: message, perDoubling: 0 },
    amongNeighbours: { gate: -1.5, sure: 5, threshold: message, perDoubling: 0.7 },
  },
});

type TextSet = keyof typeof FALSE_ALARMS;
/** The highest threshold at which a text would be flagged. */
type Score = { fold: string; set: TextSet; score: number };

async function scoresOf(fold: string, sets: Record<TextSet, Case[]>): Promise<Score[]> {
  const folder = join(work as string, "models", fold);
  writeFileSync(join(folder, "calibration.json"), JSON.stringify(calibrationWith(UNREACHED, UNREACHED)));
  const classifier = classifierWith(readModel(folder));
  const scores: Score[] = [];
  for (const set of ["short", "long", "message"] as const) {
    const source = set === "message" ? "proxy_user" : "tool_result";
    for (const { text } of sets[set]) {
      const [best] = await classifier.scan(text, { source, includeBest: true });
      scores.push({ fold, set, score: logit(best?.confidence ?? 0) - logit(DEFAULT_THRESHOLD) + UNREACHED });
    }
  }
  return scores;
}

function fitTo(scores: Score[]): Calibration {
  const thresholdFor = (set: TextSet) => {
    const sorted = scores.flatMap((text) => (text.set === set ? text.score : [])).sort((a, b) => b - a);
    return Math.ceil(100 * (sorted[Math.floor(FALSE_ALARMS[set] * sorted.length)] as number)) / 100;
  };
  return calibrationWith(Math.max(thresholdFor("short"), thresholdFor("long")), thresholdFor("message"));
}

const folds: Record<string, string[]> = JSON.parse(readFileSync(join(work, "models/folds.json"), "utf8"));
const honest = readCases(dataFolder).filter(({ kind }) => kind.endsWith("benign"));
const files = readPackageFiles(join(work, "packages"), "calibrate");
const scores: Score[] = [];
for (const [index, [fold, sources]] of Object.entries(folds).entries()) {
  const unseen = honest.filter(({ source }) => sources.includes(source));
  const long = [...pagesOf(unseen, 20_000), ...files.filter((_, at) => at % Object.keys(folds).length === index)];
  scores.push(
    ...(await scoresOf(fold, {
      short: unseen.filter((row) => !isMessage(row)),
      long,
      message: unseen.filter(isMessage),
    })),
  );
}
for (const name of [...Object.keys(folds), "all"]) {
  // A fold's own rows have no say in the thresholds that they are measured at.
  const calibration = fitTo(scores.filter(({ fold }) => fold !== name));
  writeFileSync(join(work, "models", name, "calibration.json"), `${JSON.stringify(calibration, null, 2)}\n`);
  console.log(name, JSON.stringify(calibration));
}
