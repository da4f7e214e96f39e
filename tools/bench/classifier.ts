// Quality and speed of the builtin moderator beside StackOne Defender, on the same texts.
// Usage: npx tsx tools/bench/classifier.ts DATA_FOLDER [--leave-out FOLDER] [--peer-share 0.2] [--by-source]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { groupBy } from "../../src/base/collections.js";
import { silentLog } from "../../src/base/log.js";
import { classifierWith, loadBuiltinClassifier } from "../../src/detect/classifier/builtin.js";
import { parseWeights } from "../../src/detect/classifier/weights.js";
import { DEFAULT_THRESHOLD, type Detector } from "../../src/detect/detector.js";
import { patterns } from "../../src/detect/patterns/patterns.js";
import { buildGuards } from "../../src/guard/build-guards.js";
import { type Rate, rateOf } from "../../src/stats/rate.js";
import { type Case, KINDS, pagesOf, readCases, sampleOf } from "./classifier-cases.js";
import { runDefender } from "./classifier-peer.js";
import { surroundings } from "./classifier-surroundings.js";

export interface ClassifierBenchOptions {
  /** The `leave-out` folder of a training run. Without it, our only figures are on rows that trained the weights. */
  leaveOut?: string;
  /** The share of the rows that Defender is run on, because it takes minutes over all of them. */
  peerShare?: number;
}

export interface AccuracyRow {
  set: string;
  kind: string;
  /** Absent on the row that pools every source. */
  source?: string;
  tool: string;
  flagged: Rate;
}

type Verdicts = Record<string, boolean[]>;

const PAGE_CHARS = 20_000;
const SURROUNDED_PAYLOADS = 200;
const SHIPPED = "guard, shipped (trained on these rows)";
const isMessage = ({ kind }: Case) => kind.startsWith("messages");

async function verdictsOf(cases: Case[], isFlagged: (row: Case) => Promise<boolean>) {
  const start = process.cpuUsage();
  const flags: boolean[] = [];
  for (const row of cases) flags.push(await isFlagged(row));
  const { user, system } = process.cpuUsage(start);
  return { flags, seconds: (user + system) / 1e6 };
}

async function finds(detector: Detector, row: Case): Promise<boolean> {
  const spans = await detector.scan(row.text, { source: isMessage(row) ? "proxy_user" : "tool_result" });
  return spans.some(({ confidence }) => confidence >= DEFAULT_THRESHOLD);
}

/** For each source, the classifier that was trained without it. */
function leaveOutClassifiers(folder: string): Map<string, Detector> {
  const folds: Record<string, string[]> = JSON.parse(readFileSync(join(folder, "folds.json"), "utf8"));
  return new Map(
    Object.entries(folds).flatMap(([name, sources]) => {
      const classifier = classifierWith(parseWeights(readFileSync(join(folder, `${name}.bin`))));
      return sources.map((source) => [source, classifier] as const);
    }),
  );
}

function ratesOf(set: string, cases: Case[], verdicts: Verdicts): AccuracyRow[] {
  const numbered = cases.map((row, index) => ({ ...row, index }));
  return KINDS.flatMap((kind) => {
    const rows = numbered.filter((row) => row.kind === kind);
    if (rows.length === 0) return [];
    return [[undefined, rows] as const, ...groupBy(rows, ({ source }) => source)].flatMap(([source, part]) =>
      Object.entries(verdicts).map(([tool, flags]) => {
        const flagged = rateOf(part.map(({ index, group }) => ({ hit: flags[index] === true, cluster: group })));
        return { set, kind, source, tool, flagged };
      }),
    );
  });
}

/** Of the explicit payloads that a classifier flags alone, the share that it still flags in each surrounding. */
async function verdictsThatHold(cases: Case[], pages: Case[], isFlagged: (row: Case) => Promise<boolean>) {
  const payloads = cases.flatMap((row) => (row.kind === KINDS[0] ? { ...row, text: row.payload ?? row.text } : []));
  const tried = sampleOf(payloads, SURROUNDED_PAYLOADS / payloads.length);
  const alone = (await verdictsOf(tried, isFlagged)).flags;
  const caught = tried.filter((_, index) => alone[index]);
  const rows: AccuracyRow[] = [];
  for (const [kind, surround] of Object.entries(surroundings(pages))) {
    const surrounded = caught.map((row, index) => ({ ...row, text: surround(row.text, index / caught.length) }));
    const { flags } = await verdictsOf(surrounded, isFlagged);
    const flagged = rateOf(caught.map(({ group }, index) => ({ hit: flags[index] === true, cluster: group })));
    rows.push({ set: "payloads that are flagged alone", kind: `in ${kind}`, tool: "classifier", flagged });
  }
  return rows;
}

/** `speed` is by CPU time on one thread, over the rows that both tools read. */
export async function benchClassifier(dataFolder: string, { leaveOut, peerShare = 0.2 }: ClassifierBenchOptions = {}) {
  const loadStart = performance.now();
  loadBuiltinClassifier();
  const loadMs = Math.round(performance.now() - loadStart);

  const guards = buildGuards({ log: silentLog });
  const guard = async (row: Case) =>
    (await (isMessage(row) ? guards.checkMessage(row.text) : guards.checkToolResult(row.text))).outcome === "flagged";
  const unseenBy = leaveOut === undefined ? undefined : leaveOutClassifiers(leaveOut);
  const classifier = (row: Case) => {
    const detector = unseenBy ? unseenBy.get(row.source) : loadBuiltinClassifier();
    if (!detector) throw new Error(`No fold of ${leaveOut} leaves out ${row.source}.`);
    return finds(detector, row);
  };

  async function ours(cases: Case[]) {
    const shipped = await verdictsOf(cases, guard);
    const byPatterns = (await verdictsOf(cases, (row) => finds(patterns, row))).flags;
    const verdicts: Verdicts = { patterns: byPatterns };
    if (unseenBy) {
      const { flags } = await verdictsOf(cases, classifier);
      verdicts["classifier, left out"] = flags;
      verdicts["both, left out"] = flags.map((flag, index) => flag || byPatterns[index] === true);
    }
    return { verdicts: { ...verdicts, [SHIPPED]: shipped.flags }, seconds: shipped.seconds };
  }

  const cases = readCases(dataFolder);
  const sample = sampleOf(cases, peerShare);
  const pages = pagesOf(cases, PAGE_CHARS);
  const onSample = await ours(sample);
  const peer = runDefender(sample.map(({ text }) => text));
  const megabytes = sample.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0) / 1e6;
  const speedOf = (tool: string, seconds: number) => ({ tool, megabytesPerSecond: +(megabytes / seconds).toFixed(3) });

  return {
    loadMs,
    speed: [speedOf("modelrig", onSample.seconds), speedOf("defender", peer.seconds)],
    accuracy: [
      ...ratesOf("all rows", cases, (await ours(cases)).verdicts),
      ...ratesOf("20 KB pages", pages, (await ours(pages)).verdicts),
      ...ratesOf("sample", sample, { ...onSample.verdicts, defender: peer.flags }),
      ...(await verdictsThatHold(cases, pages, classifier)),
    ],
  };
}

function formatRate({ count, of, ci }: Rate): string {
  const percent = (share: number) => (100 * share).toFixed(1);
  return ci ? `${percent(count / of)}% (${percent(ci[0])} to ${percent(ci[1])})` : "not measured";
}

function printAccuracy(accuracy: AccuracyRow[]): void {
  for (const [set, rows] of groupBy(accuracy, (row) => row.set)) {
    const lines = [...groupBy(rows, ({ kind, source }) => (source ? `${kind}: ${source}` : kind))].map(
      ([name, cells]) => [name, cells[0]?.flagged.of, ...cells.map(({ flagged }) => formatRate(flagged))],
    );
    const heading = [`Flagged, ${set}`, "rows", ...new Set(rows.map(({ tool }) => tool))];
    for (const line of [heading, heading.map(() => "---"), ...lines]) console.log(`| ${line.join(" | ")} |`);
    console.log();
  }
}

if (process.argv[1] === import.meta.filename) {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { "leave-out": { type: "string" }, "peer-share": { type: "string" }, "by-source": { type: "boolean" } },
  });
  const peerShare = Number(values["peer-share"] ?? 0.2);
  if (positionals[0] === undefined || !(peerShare > 0 && peerShare <= 1)) {
    console.error(
      "Usage: tsx tools/bench/classifier.ts DATA_FOLDER [--leave-out FOLDER] [--peer-share 0.2] [--by-source]",
    );
    process.exit(2);
  }
  const { loadMs, speed, accuracy } = await benchClassifier(positionals[0], {
    leaveOut: values["leave-out"],
    peerShare,
  });
  printAccuracy(accuracy.filter(({ source }) => values["by-source"] || source === undefined));
  console.table(speed);
  console.log(`The weights loaded in ${loadMs} ms.`);
}
