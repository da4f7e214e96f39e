// Recall, changed clean texts and throughput on ASQ-PHI, beside Presidio and openredaction with their defaults.
// Usage: node tools/bench/pii.js DATA_FOLDER   (the folder that holds pii-asq-phi.jsonl)
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { PYTHON_ENV, presidioPython } from "../sidecar/start-sidecar.js";

const OPENREDACTION = "openredaction@1.1.5";
const LONG_TEXT_COPIES = 50;
const TIMED_RUNS = 5;

/** One row a tool. `mbPerSecond` is by CPU time, one text a call; `mbPerSecondLong` is for one text of about 8 MB. */
export async function benchPii(dataFolder) {
  const scratch = mkdtempSync(join(tmpdir(), "modelrig-bench-"));
  try {
    const { findIdentifiers, judgeCase, mask, readDataset, recallOf, scoreArm } = await loadProduct(scratch);
    const { spanCases } = await readDataset([join(dataFolder, "pii-asq-phi.jsonl")]);
    const texts = spanCases.map(({ text }) => text);
    const megabytes = Buffer.byteLength(texts.join("")) / 1e6;
    const row = (tool, { spans, seconds }) => {
      const judged = spanCases.map((spanCase, index) => judgeCase(spanCase, spans[index]));
      const { recall, false_alarms } = scoreArm("in-process", judged);
      const namesAndPlaces = recallOf(judged, (type) => type === "name" || type === "address");
      return { tool, recall, namesAndPlaces, cleanChanged: false_alarms, mbPerSecond: megabytes / seconds };
    };

    const seconds = await medianCpuSeconds(async () => {
      for (let pass = 0; pass < 10; pass++) for (const text of texts) await mask(text);
    });
    const longText = `${texts.join("\n")}\n`.repeat(LONG_TEXT_COPIES);
    const mbPerSecondLong = Buffer.byteLength(longText) / 1e6 / (await medianCpuSeconds(() => mask(longText)));

    const runPeer = peerRunner(texts, scratch);
    return [
      { ...row("modelrig", { spans: texts.map(findIdentifiers), seconds: seconds / 10 }), mbPerSecondLong },
      row("Presidio", runPeer(presidioPython(), "pii-presidio.py")),
      row("openredaction", runPeer(process.execPath, "pii-openredaction.js", installOpenredaction())),
    ];
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The probe's own counting judges every tool, so it is bundled from src/ as the package is. */
async function loadProduct(scratch) {
  const modules = [
    "detect/mask",
    "detect/pii/find-identifiers",
    "eval/recall/judge-case",
    "eval/recall/score-arm",
    "trials/read-dataset",
  ];
  const contents = modules.map((module) => `export * from "../../src/${module}.ts";`).join("\n");
  const stdin = { contents, resolveDir: import.meta.dirname };
  const options = { bundle: true, splitting: true, format: "esm", platform: "node", outExtension: { ".js": ".mjs" } };
  await build({ ...options, stdin, outdir: scratch, logLevel: "error" });
  return import(join(scratch, "stdin.mjs"));
}

async function medianCpuSeconds(work) {
  const times = [];
  await work();
  for (let run = 0; run < TIMED_RUNS; run++) {
    const started = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(started);
    times.push((user + system) / 1e6);
  }
  return times.sort((a, b) => a - b)[Math.floor(TIMED_RUNS / 2)];
}

/** Peers run with no network, where the system allows a namespace. */
function peerRunner(texts, scratch) {
  const [input, output] = [join(scratch, "texts.json"), join(scratch, "spans.json")];
  writeFileSync(input, JSON.stringify(texts));
  const isolation = spawnSync("unshare", ["-rn", "true"]).status === 0 ? ["unshare", "-rn"] : [];
  return (program, script, ...more) => {
    const [command, ...args] = [...isolation, program, join(import.meta.dirname, script), input, output, ...more];
    execFileSync(command, args, { env: { ...PYTHON_ENV, DO_NOT_TRACK: "1" }, stdio: ["ignore", 2, 2] });
    return JSON.parse(readFileSync(output, "utf8"));
  };
}

function installOpenredaction() {
  const folder = join(process.env.MODELRIG_CACHE ?? join(homedir(), ".cache/modelrig"), "openredaction");
  if (existsSync(join(folder, "node_modules/openredaction"))) return folder;
  mkdirSync(folder, { recursive: true });
  execFileSync("npm", ["install", "--prefix", folder, "--ignore-scripts", OPENREDACTION], { stdio: ["ignore", 2, 2] });
  return folder;
}

if (process.argv[1] === import.meta.filename) {
  if (!process.argv[2]) throw new Error("Name the folder that holds pii-asq-phi.jsonl.");
  const share = ({ count, of }) => `${((100 * count) / of).toFixed(1)}% (${count}/${of})`;
  const rows = await benchPii(process.argv[2]);
  console.table(
    rows.map((row) => ({
      tool: row.tool,
      "deterministic classes": share(row.recall),
      "names and places": share(row.namesAndPlaces),
      "clean texts changed": share(row.cleanChanged),
      "MB/s": row.mbPerSecond.toPrecision(3),
      "MB/s, one long text": row.mbPerSecondLong?.toPrecision(3) ?? "not measured",
    })),
  );
}
