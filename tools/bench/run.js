// The benchmark. docs/benchmarks.md gives its method.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command, Option } from "commander";
import { attempt, failed } from "./support/attempt.js";
import { offline } from "./support/offline.js";
import { setUp } from "./support/peers.js";
import { describeMachine, renderSection, replaceSection } from "./support/sections.js";
import { program, ROOT } from "./support/source.js";
import { NOT_MEASURED, show, withoutTarget } from "./support/tables.js";

const DOCS = join(ROOT, "docs/benchmarks.md");
const PARTS = readdirSync(join(ROOT, "tools/bench/parts")).map((file) => file.replace(/\.js$/, ""));

// npm runs scripts from the package's root, wherever it was called.
const path = (given) => resolve(process.env.INIT_CWD ?? ".", given);
const options = new Command("npm run bench --")
  .option("--data <folder>", "labelled JSON Lines files, for patterns, classifier and pii", path)
  .option("--leave-out <folder>", "a training run's leave-out weights, for the classifier's accuracy", path)
  .addOption(new Option("--only <names...>", "only these parts").choices(PARTS))
  .addOption(new Option("--skip <names...>", "all but these parts").choices(PARTS).conflicts("only"))
  .option("--quick", "small inputs, to see that everything runs")
  .option("--out <file>", "also write the Markdown here", path)
  .addOption(new Option("--write-docs", "rewrite the figures in docs/benchmarks.md").conflicts("quick"))
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

const scratch = mkdtempSync(join(tmpdir(), "modelrig-bench-"));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
process.once("SIGINT", () => process.exit(130));

/** A part gets a process, a temporary directory and a network namespace of its own. */
async function runPart(name) {
  const { peers = [], needsNetwork, needsData } = await import(`./parts/${name}.js`);
  if (needsData && !options.data) return { peers: [], rows: [{ note: `This part was ${NOT_MEASURED}: no --data.` }] };
  const rows = [];
  for (const { spec, install } of peers) {
    const result = await attempt(install);
    if (failed(result)) rows.push({ note: `\`${spec}\` could not be installed, and was ${show(result)}` });
  }

  const folder = mkdtempSync(join(scratch, `${name}-`));
  const rowsFile = join(scratch, `${name}.jsonl`);
  writeFileSync(rowsFile, "");
  const worker = [process.execPath, program("run-part.js"), name, rowsFile, JSON.stringify(options)];
  const [command, ...args] = needsNetwork ? worker : offline(worker);
  const child = spawn(command, args, { env: { ...process.env, TMPDIR: folder }, stdio: ["ignore", 2, 2] });
  const [code, signal] = await once(child, "exit");
  rmSync(folder, { recursive: true });
  for (const line of readFileSync(rowsFile, "utf8").split("\n")) if (line) rows.push(JSON.parse(line));
  if (code !== 0) rows.push({ note: `The rest of this part was ${NOT_MEASURED}: it ended with ${signal ?? code}.` });
  return { peers: peers.map(({ spec }) => spec), rows };
}

let markdown = "";
function print(text) {
  markdown += `${text}\n\n`;
  console.log(`${text}\n`);
  if (options.out) writeFileSync(options.out, markdown);
}

const machine = describeMachine();
print(options.quick ? "# Quick run\n\nThe inputs are too small to judge any target." : "# Benchmark");
setUp([process.execPath, join(ROOT, "tools/build.js")]);

const results = [];
for (const name of options.only ?? PARTS.filter((part) => !options.skip?.includes(part))) {
  const start = performance.now();
  const found = await attempt(() => runPart(name));
  const part = failed(found) ? { peers: [], rows: [{ note: `This part was ${show(found)}` }] } : found;
  print(`## ${name}\n\n${renderSection(part, machine)}`);
  console.error(`${name} took ${Math.round((performance.now() - start) / 1000)} s.\n`);
  // A part that measured nothing leaves the page's figures as they are.
  if (options.writeDocs && part.rows.some(({ cells }) => cells)) {
    const rows = part.rows.filter(({ standsElsewhere }) => !standsElsewhere).map(withoutTarget);
    const section = renderSection({ ...part, rows }, machine);
    writeFileSync(DOCS, replaceSection(readFileSync(DOCS, "utf8"), name, section));
  }
  results.push(
    ...part.rows.map((row) => (JSON.stringify(row).includes(NOT_MEASURED) ? NOT_MEASURED : row.cells?.Result)),
  );
}

const total = (result) => results.filter((each) => each === result).length;
print(`${total("met")} targets met, ${total("missed")} missed; ${total(NOT_MEASURED)} rows or parts ${NOT_MEASURED}.`);
if (total("missed") > 0 && !options.quick) process.exitCode = 1;
else if (total(NOT_MEASURED) > 0) process.exitCode = 3;
