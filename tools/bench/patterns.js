// Speed and accuracy of patterns@v1 beside vard and Defender's pattern tier, on the same texts.
// Usage: npm run build && node tools/bench/patterns.js DATA_FOLDER [--by-source]
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { attempt, failed, figure, verify } from "./support/attempt.js";
import { askPeer, DEFENDER_PATTERNS, VARD } from "./support/peers.js";
import { importLibrary, importSource } from "./support/source.js";
import { renderTables, show, size, throughput } from "./support/tables.js";
import { ATTACK } from "./support/texts.js";
import { cpuSeconds, repeat } from "./support/timing.js";

export const PATTERN_PEERS = [VARD, DEFENDER_PATTERNS];

// JavaScript takes several rounds to reach its steady speed, and Python has it at once.
const ROUNDS = 8;
const PYTHON_ROUNDS = 2;
const SHORT_CHARS = 2_000;

/** The rules were adjusted while looking at these sources. The others were only measured. */
const TUNING_SOURCES = new Set(
  `asb clinc150 deepset eslint govreport piarena prompt-engineering-guide self-instruct sql-eval tasktracker tldr
  workbench`.split(/\s+/),
);

async function loadVard() {
  const { vard } = await import(pathToFileURL(VARD.path("node_modules/@andersmyrmel/vard/dist/index.js")));
  // By default it refuses anything over 10,000 characters unread.
  const guard = vard.moderate().maxLength(Number.MAX_SAFE_INTEGER);
  return ({ text }) => !guard.safeParse(text).safe;
}

async function loadModelrig() {
  const { detect } = await importLibrary();
  return async ({ text, kind }) => {
    const source = kind?.startsWith("messages") ? "proxy_user" : "tool_result";
    return (await detect(text, { detectors: ["patterns@v1"], source })).some(({ confidence }) => confidence >= 0.8);
  };
}

async function measureInProcess(isFlagged, workloads, cases) {
  async function time(texts) {
    // The normaliser remembers its last text, and no round may profit from that.
    await isFlagged({ text: "another text" });
    return cpuSeconds(async () => {
      for (const text of texts) await isFlagged({ text });
    });
  }
  const seconds = [];
  for (const texts of workloads) seconds.push(Math.min(...(await repeat(ROUNDS, () => time(texts)))));
  const flags = [];
  for (const row of cases) flags.push(await isFlagged(row));
  return { seconds, flags };
}

function measureDefender(workloads, cases) {
  const command = [DEFENDER_PATTERNS.path("bin/python"), join(import.meta.dirname, "patterns-defender.py")];
  return askPeer(command, { rounds: PYTHON_ROUNDS, workloads, cases: cases.map(({ text }) => text) });
}

/** Benign tool results of every source and language: cut into short texts, and as one long one. */
function buildWorkloads(cases, longChars) {
  const benign = cases.filter(({ kind }) => kind === "tool results, benign");
  if (benign.length === 0) throw new Error("The folder has no .jsonl file with benign tool results.");
  const joined = benign.map(({ text }) => text).join("\n\n");
  const corpus = joined.repeat(Math.ceil(longChars / joined.length));
  const shortTexts = (0.4 * longChars) / SHORT_CHARS;
  const stride = Math.floor(corpus.length / shortTexts);
  // Through bytes, so that each text is a string of its own, as it would be off the network.
  const cut = (start, length) => Buffer.from(corpus.slice(start, start + length)).toString();
  return {
    "2 KB texts": Array.from({ length: shortTexts }, (_, index) => cut(index * stride, SHORT_CHARS)),
    [`One text of ${size(longChars)}`]: [cut(0, longChars)],
  };
}

function countFlags(cases, results, bySource) {
  const rows = new Map();
  cases.forEach(({ source, kind }, index) => {
    const name = [TUNING_SOURCES.has(source) ? "tuning" : "held out", kind, ...(bySource ? [source] : [])].join(", ");
    const cells = rows.get(name) ?? { Flagged: name, Rows: 0 };
    cells.Rows++;
    for (const [tool, { flags }] of results) cells[tool] = (cells[tool] ?? 0) + Number(flags[index]);
    rows.set(name, cells);
  });
  return [...rows.keys()].sort().map((name) => ({ table: "accuracy", cells: rows.get(name) }));
}

/** `speed` holds each tool's MB/s for each workload, by CPU time and its best round. `rows` are to print. */
export async function benchPatterns(dataFolder, { longChars = 10_000_000, accuracy = true, bySource } = {}) {
  const all = (await importSource("tools/bench/classifier-cases.ts")).readCases(dataFolder);
  const named = buildWorkloads(all, longChars);
  const cases = accuracy ? all : [];
  const filler = "The depot counted its lanterns. ".repeat(4_000);
  const measured = (measure) =>
    attempt(async () => {
      const result = await measure(Object.values(named), [...cases, { text: filler + ATTACK }]);
      verify("an attack at the end of a long text is flagged", result.flags.at(-1), true);
      return result;
    });
  const results = Object.entries({
    modelrig: await measured(async (...job) => measureInProcess(await loadModelrig(), ...job)),
    vard: await measured(async (...job) => measureInProcess(await loadVard(), ...job)),
    "Defender's patterns": await measured(measureDefender),
  });

  const speed = Object.entries(named).map(([workload, texts], index) => {
    const megabytes = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0) / 1e6;
    const rates = results.map(([tool, result]) => [tool, figure(result, ({ seconds }) => megabytes / seconds[index])]);
    return { workload, rates };
  });
  const speedRows = speed.map(({ workload, rates }) => ({
    table: "speed",
    cells: { Input: workload, ...Object.fromEntries(rates.map(([tool, rate]) => [tool, show(rate, throughput)])) },
  }));
  const finished = results.filter(([, result]) => !failed(result));
  return { speed, rows: [...speedRows, ...countFlags(cases, finished, bySource)] };
}

if (process.argv[1] === import.meta.filename) {
  const { positionals, values } = parseArgs({ allowPositionals: true, options: { "by-source": { type: "boolean" } } });
  if (positionals.length !== 1) {
    console.error("Usage: node tools/bench/patterns.js DATA_FOLDER [--by-source]");
    process.exit(2);
  }
  for (const { install } of PATTERN_PEERS) install();
  console.log(renderTables((await benchPatterns(positionals[0], { bySource: values["by-source"] })).rows));
}
