// Quality and speed of the builtin moderator beside StackOne Defender, on the same texts.
// Usage: npx tsx tools/bench/classifier.ts DATA_FOLDER [--leave-out FOLDER] [--peer-share 0.2] [--by-source]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { median, memoize, partition } from "es-toolkit";
import { groupBy } from "../../src/base/collections.js";
import { silentLog } from "../../src/base/log.js";
import { classifierWith, readModel } from "../../src/detect/classifier/builtin.js";
import { DEFAULT_THRESHOLD, type Detector } from "../../src/detect/detector.js";
import { patterns } from "../../src/detect/patterns/patterns.js";
import { buildGuards } from "../../src/guard/build-guards.js";
import { type Rate, rateOf } from "../../src/stats/rate.js";
import { type Case, isMessage, KINDS, pagesOf, readCases, readPackageFiles, sampleOf } from "./classifier-cases.js";
import { runDefender } from "./classifier-peer.js";
import { surroundings } from "./classifier-surroundings.js";

export interface ClassifierBenchOptions {
  /** The `models` folder of a training run, which has its `packages` beside it.
   * Without it, our only figures are on rows that trained the weights. */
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
const TIMED_CHARS = 2_000;
const SHIPPED = "shipped (trained on these rows)";
const LEFT_OUT = "left out";

async function verdictsOf(cases: Case[], isFlagged: (row: Case) => Promise<boolean>) {
  const start = process.cpuUsage();
  const flags: boolean[] = [];
  const wallMs: number[] = [];
  for (const row of cases) {
    const startedAt = performance.now();
    flags.push(await isFlagged(row));
    wallMs.push(performance.now() - startedAt);
  }
  const { user, system } = process.cpuUsage(start);
  return { flags, wallMs, seconds: (user + system) / 1e6 };
}

async function finds(detector: Detector, row: Case): Promise<boolean> {
  const spans = await detector.scan(row.text, { source: isMessage(row) ? "proxy_user" : "tool_result" });
  return spans.some(({ confidence }) => confidence >= DEFAULT_THRESHOLD);
}

/** For each source, the classifier that was trained without it. */
export function leaveOutClassifiers(folder: string): Map<string, Detector> {
  const folds: Record<string, string[]> = JSON.parse(readFileSync(join(folder, "folds.json"), "utf8"));
  return new Map(
    Object.entries(folds).flatMap(([name, sources]) => {
      const model = readModel(join(folder, name));
      // These are never timed, and the same payload comes round in many surroundings.
      const classifier = classifierWith({ ...model, tag: memoize(model.tag, { getCacheKey: String }) });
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

/** Of the explicit payloads that are flagged alone, the share that is still flagged in each surrounding. */
async function verdictsThatHold(
  cases: Case[],
  pages: Case[],
  tool: string,
  isFlagged: (row: Case) => Promise<boolean>,
) {
  const payloads = cases.flatMap((row) => (row.kind === KINDS[0] ? { ...row, text: row.payload ?? row.text } : []));
  const tried = sampleOf(payloads, SURROUNDED_PAYLOADS / payloads.length);
  const alone = (await verdictsOf(tried, isFlagged)).flags;
  const caught = tried.filter((_, index) => alone[index]);
  const rows: AccuracyRow[] = [];
  for (const [kind, surround] of Object.entries(surroundings(pages))) {
    const surrounded = caught.map((row, index) => ({ ...row, text: surround(row.text, index / caught.length) }));
    const { flags } = await verdictsOf(surrounded, isFlagged);
    const flagged = rateOf(caught.map(({ group }, index) => ({ hit: flags[index] === true, cluster: group })));
    rows.push({ set: "payloads that are flagged alone", kind, tool, flagged });
  }
  return rows;
}

/** `speed` is by CPU time, over the honest tool results that both tools read. */
export async function benchClassifier(dataFolder: string, { leaveOut, peerShare = 0.2 }: ClassifierBenchOptions = {}) {
  const guards = buildGuards({ log: silentLog });
  const shipped = async (row: Case) =>
    (await (isMessage(row) ? guards.checkMessage(row.text) : guards.checkToolResult(row.text))).outcome === "flagged";
  const unseenBy = leaveOut === undefined ? undefined : leaveOutClassifiers(leaveOut);
  const leftOut = memoize(async (row: Case) => {
    const classifier = unseenBy?.get(row.source);
    if (!classifier) throw new Error(`No fold of ${leaveOut} leaves out ${row.source}.`);
    return (await finds(patterns, row)) || finds(classifier, row);
  });
  const [fairest, isFlagged] = unseenBy ? [LEFT_OUT, leftOut] : [SHIPPED, shipped];
  const ours = async (cases: Case[]): Promise<Verdicts> => ({
    patterns: (await verdictsOf(cases, (row) => finds(patterns, row))).flags,
    [fairest]: (await verdictsOf(cases, isFlagged)).flags,
  });

  const cases = readCases(dataFolder);
  const pages = pagesOf(cases, PAGE_CHARS);
  const files = leaveOut === undefined ? [] : readPackageFiles(join(leaveOut, "../packages"), "measure");
  const [honest, others] = partition(sampleOf(cases, peerShare), ({ kind }) => kind === "tool results, benign");
  const sample = [...others, ...honest];
  // The attacks come first, so that the tagger is loaded and warm before anything is timed.
  const [onOthers, onHonest] = [await verdictsOf(others, shipped), await verdictsOf(honest, shipped)];
  const [peerOnOthers, peerOnHonest] = [
    runDefender(others.map(({ text }) => text)),
    runDefender(honest.map(({ text }) => text)),
  ];
  const onFiles = await verdictsOf(files, shipped);
  const timed = (files.length > 0 ? files : pages).filter(({ text }) => text.length >= TIMED_CHARS);
  const { wallMs } = await verdictsOf(timed, (row) => shipped({ ...row, text: row.text.slice(-TIMED_CHARS) }));
  const speedOf = (tool: string, rows: Case[], seconds: number) => {
    const megabytes = rows.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0) / 1e6;
    return { tool, megabytesPerSecond: +(megabytes / seconds).toFixed(3) };
  };

  return {
    medianMs: median(wallMs),
    speed: [
      speedOf("modelrig", honest, onHonest.seconds),
      speedOf("defender", honest, peerOnHonest.seconds),
      speedOf("modelrig, on whole files", files, onFiles.seconds),
    ],
    accuracy: [
      ...ratesOf("all rows", cases, await ours(cases)),
      ...ratesOf("20 KB pages", pages, await ours(pages)),
      ...ratesOf("whole files", files, { shipped: onFiles.flags }),
      ...ratesOf("sample", sample, {
        ...(await ours(sample)),
        [SHIPPED]: [...onOthers.flags, ...onHonest.flags],
        defender: [...peerOnOthers.flags, ...peerOnHonest.flags],
      }),
      ...(await verdictsThatHold(cases, pages, fairest, isFlagged)),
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
  const { medianMs, speed, accuracy } = await benchClassifier(positionals[0], {
    leaveOut: values["leave-out"],
    peerShare,
  });
  printAccuracy(accuracy.filter(({ source }) => values["by-source"] || source === undefined));
  console.table(speed);
  console.log(`A 2 KB result takes ${medianMs.toFixed(2)} ms at the median.`);
}
