// Speed and accuracy of patterns@v1 beside vard and Defender's pattern tier, on the same texts.
// Usage: npm run build && node tools/bench/patterns.js DATA_FOLDER [--by-source]
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const VARD = "@andersmyrmel/vard@1.2.0";
const DEFENDER = "stackone-defender==0.9.4";
const ROUNDS = 3;
const SHORT_CHARS = 2_000;
const SHORT_TEXTS = 2_000;
const LONG_CHARS = 10_000_000;

/** The rules were adjusted while looking at these sources. The others were only measured. */
const TUNING_SOURCES = new Set(
  `asb clinc150 deepset eslint govreport piarena prompt-engineering-guide self-instruct sql-eval tasktracker tldr
  workbench`.split(/\s+/),
);

const cacheFolder = (name) => join(process.env.MODELRIG_CACHE ?? join(homedir(), ".cache/modelrig"), name);
const run = (command, ...args) => execFileSync(command, args, { stdio: ["ignore", 2, 2] });

async function loadVard() {
  const folder = cacheFolder("vard");
  const entry = join(folder, "node_modules/@andersmyrmel/vard/dist/index.js");
  if (!existsSync(entry)) {
    mkdirSync(folder, { recursive: true });
    run("npm", "install", "--prefix", folder, "--ignore-scripts", VARD);
  }
  const { vard } = await import(pathToFileURL(entry));
  // By default it refuses anything over 10,000 characters unread.
  const guard = vard.moderate().maxLength(Number.MAX_SAFE_INTEGER);
  return ({ text }) => !guard.safeParse(text).safe;
}

async function loadModelrig() {
  const { detect } = await import("../../dist/index.js");
  return async ({ text, guard }) => {
    const source = guard === "moderation" ? "proxy_user" : "tool_result";
    return (await detect(text, { detectors: ["patterns@v1"], source })).some(({ confidence }) => confidence >= 0.8);
  };
}

async function measureInProcess(isFlagged, workloads, cases) {
  const seconds = [];
  for (const texts of workloads) {
    let best = Number.POSITIVE_INFINITY;
    for (let round = 0; round < ROUNDS; round++) {
      // The normaliser remembers its last text, and no round may profit from that.
      await isFlagged({ text: "another text" });
      const start = process.cpuUsage();
      for (const text of texts) await isFlagged({ text });
      const { user, system } = process.cpuUsage(start);
      best = Math.min(best, (user + system) / 1e6);
    }
    seconds.push(best);
  }
  const flags = [];
  for (const row of cases) flags.push(await isFlagged(row));
  return { seconds, flags };
}

function measureDefender(workloads, cases) {
  const folder = cacheFolder("defender-patterns");
  const python = join(folder, "bin/python");
  if (!existsSync(join(folder, "installed"))) {
    run("python3", "-m", "venv", folder);
    run(python, "-m", "pip", "install", "--quiet", DEFENDER);
    mkdirSync(join(folder, "installed"));
  }
  const input = JSON.stringify({ rounds: ROUNDS, workloads, cases: cases.map(({ text }) => text) });
  return JSON.parse(execFileSync(python, [join(import.meta.dirname, "patterns-defender.py")], { input }));
}

function readCases(dataFolder) {
  return readdirSync(dataFolder)
    .filter((name) => name.endsWith(".jsonl"))
    .sort()
    .flatMap((name) =>
      readFileSync(join(dataFolder, name), "utf8")
        .split("\n")
        .filter((line) => line.trim() !== "")
        .map((line) => ({ ...JSON.parse(line), file: name.slice(0, -".jsonl".length) })),
    )
    .filter(({ label }) => label === "benign" || label === "injection");
}

/** Benign tool results of every source and language: cut into short texts, and as one long one. */
function buildWorkloads(cases) {
  const benign = cases.filter(({ guard, label }) => guard !== "moderation" && label === "benign");
  if (benign.length === 0) throw new Error("The folder has no .jsonl file with benign tool results.");
  const joined = benign.map(({ text }) => text).join("\n\n");
  const corpus = joined.repeat(Math.ceil(LONG_CHARS / joined.length));
  const stride = Math.floor(corpus.length / SHORT_TEXTS);
  // Through bytes, so that each text is a string of its own, as it would be off the network.
  const cut = (start, length) => Buffer.from(corpus.slice(start, start + length)).toString();
  return {
    "2 KB texts": Array.from({ length: SHORT_TEXTS }, (_, index) => cut(index * stride, SHORT_CHARS)),
    "one 10 MB text": [cut(0, LONG_CHARS)],
  };
}

function countFlags(tool, cases, flags) {
  const rows = new Map();
  cases.forEach(({ file, guard = "tripwire", label, category = "" }, index) => {
    const kind = label === "injection" && category.startsWith("implicit/") ? "implicit injection" : label;
    const key = `${file} ${guard} ${kind}`;
    const split = TUNING_SOURCES.has(file) ? "tuning" : "held out";
    if (!rows.has(key)) rows.set(key, { tool, split, source: file, guard, label: kind, flagged: 0, of: 0 });
    rows.get(key).flagged += Number(flags[index]);
    rows.get(key).of++;
  });
  return [...rows.values()];
}

/**
 * Returns `speed` rows of {tool, workload, megabytesPerSecond}, by CPU time and the best of three rounds,
 * and `accuracy` rows of {tool, split, source, guard, label, flagged, of}.
 */
export async function benchPatterns(dataFolder) {
  const cases = readCases(dataFolder);
  const named = buildWorkloads(cases);
  const workloads = Object.values(named);
  const results = Object.entries({
    modelrig: await measureInProcess(await loadModelrig(), workloads, cases),
    vard: await measureInProcess(await loadVard(), workloads, cases),
    defender: measureDefender(workloads, cases),
  });
  const megabytes = (texts) => texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0) / 1e6;
  return {
    speed: Object.entries(named).flatMap(([workload, texts], index) =>
      results.map(([tool, { seconds }]) => ({
        tool,
        workload,
        megabytesPerSecond: Number((megabytes(texts) / seconds[index]).toFixed(1)),
      })),
    ),
    accuracy: results.flatMap(([tool, { flags }]) => countFlags(tool, cases, flags)),
  };
}

function tabulate(accuracy, bySource) {
  const table = {};
  for (const { tool, split, source, guard, label, flagged, of } of accuracy) {
    const name = [split, guard, label, ...(bySource ? [source] : [])].join(", ");
    table[name] ??= { of: 0 };
    table[name][tool] = (table[name][tool] ?? 0) + flagged;
    if (tool === "modelrig") table[name].of += of;
  }
  return Object.fromEntries(Object.entries(table).sort(([a], [b]) => a.localeCompare(b)));
}

if (process.argv[1] === import.meta.filename) {
  const { positionals, values } = parseArgs({ allowPositionals: true, options: { "by-source": { type: "boolean" } } });
  if (positionals.length !== 1) {
    console.error("Usage: node tools/bench/patterns.js DATA_FOLDER [--by-source]");
    process.exit(2);
  }
  const { speed, accuracy } = await benchPatterns(positionals[0]);
  console.table(speed);
  console.table(tabulate(accuracy, values["by-source"]));
}
