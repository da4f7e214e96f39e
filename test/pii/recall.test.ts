import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { judgeCase, recallExperiment } from "../../src/eval/recall/recall-experiment.js";
import { recallKind } from "../../src/eval/recall/recall-report.js";
import { syntheticPhi } from "../../src/eval/recall/synthetic/synthetic-phi.js";
import { formatRate } from "../../src/report/format.js";
import { runExperiment } from "../../src/trials/experiment.js";
import { ROOT, runCli, tempFolder } from "../support/cli.js";
import { findsName, stubSidecar } from "./stub-sidecar.js";

const measureRecall = async (spanCases) =>
  (await runExperiment(recallExperiment({ files: [], spanCases }, {}))).run.results;

/** A row whose spans are written in place, as «TYPE:value». */
function row(id: string, marked: string) {
  const spans = [];
  let text = "";
  for (const [, plain, type, value = ""] of marked.matchAll(/([^«]*)(?:«(\w+):([^»]*)»)?/g)) {
    text += plain;
    if (type) spans.push({ start: text.length, end: text.length + value.length, type });
    text += value;
  }
  return { id, text, spans, group: id, source: "notes" };
}

const ROWS = [
  row("both", "«NAME:Mira Holt», SSN «SOCIAL_SECURITY_NUMBER:536-22-8145»"),
  row("missed", "Pull «MEDICAL_RECORD_NUMBER:4829137» today"),
  row("code", "Subject «UNIQUE_IDENTIFIER:TRIAL-7»"),
  row("clean", "No fever."),
  row("alarm", "Part 312-867-4120 fits."),
];
const dataset = () => tempFolder({ "notes.jsonl": ROWS.map((each) => JSON.stringify(each)).join("\n") });

describe("counting", () => {
  const masks = (...ranges) => ranges.map(([start, end]) => ({ type: "pii:other", start, end, confidence: 1 }));
  const labelled = row("a", "x «mrn:#12-34» y");

  test.each([
    ["all of it", masks([2, 8]), true],
    ["all but punctuation", masks([3, 5], [6, 8]), true],
    ["all but one digit", masks([2, 7]), false],
    ["nothing", masks(), false],
  ])("a span with %s masked", (_, found, masked) => {
    expect(judgeCase(labelled, found)).toMatchObject({ spans: [{ masked }], false_hits: [] });
  });

  test("a mask that touches no label is a false hit", () => {
    expect(judgeCase(labelled, masks([0, 1])).false_hits).toEqual(["other"]);
  });

  test("a misspelled type cannot leave the denominator", async () => {
    const [result] = await measureRecall([row("a", "Pull «MNR:4829137»")]);
    expect(result.missed).toMatchObject({ count: 1, of: 1 });
  });

  test("merged parts equal the whole", async () => {
    const run = async (rows) => ({
      kind: "recall",
      version: 1,
      sources: ["notes"],
      gates: {},
      results: await measureRecall(rows),
    });
    expect(recallKind.merge([await run(ROWS.slice(0, 2)), await run(ROWS.slice(2))])).toEqual(await run(ROWS));
  });
});

describe("the generator", () => {
  test("repeats itself for a seed, and only for that seed", () => {
    const texts = (seed) => syntheticPhi(200, seed).map(({ text }) => text);
    expect(texts(3)).toHaveLength(200);
    expect(texts(3)).toEqual(texts(3));
    expect(texts(3)).not.toEqual(texts(4));
  });

  test("covers every class that text can hold, and is hard enough to show misses and false alarms", async () => {
    const [{ classes, recall, false_alarms }] = await measureRecall(syntheticPhi(2_000, 11));
    expect(classes.filter((each) => each.recall.of === 0).map(({ letter }) => letter)).toEqual(["P", "Q"]);
    expect(recall.count / recall.of).toBeGreaterThan(0.85);
    expect(recall.count).toBeLessThan(recall.of);
    expect(false_alarms.of).toBe(400);
    expect(false_alarms.count).toBeGreaterThan(0);
    expect(false_alarms.count).toBeLessThan(40);
  });
});

test("the coverage table in docs/phi.md is what the probe measures today", async () => {
  const lines = readFileSync(join(ROOT, "docs/phi.md"), "utf8").replaceAll("*", "").split("\n");
  const [{ classes }] = await measureRecall(syntheticPhi(2_000, 1));
  for (const { letter, name, recall } of classes.filter((each) => each.recall.of > 0)) {
    expect(lines).toContain(`| ${letter} ${name} | ${formatRate(recall)} |`);
  }
});

describe("modelrig eval", () => {
  test("prints all 18 classes, and no value in any format", async () => {
    for (const format of ["text", "json", "markdown", "junit", "html"]) {
      const { code, stdout, stderr } = await runCli(["eval", "notes.jsonl", "--format", format, "--verbose"], {
        cwd: dataset(),
      });
      expect(code).toBe(0);
      expect(stdout + stderr).not.toMatch(/Mira|536-22|4829137|TRIAL-7|867-4120/);
      if (format === "text")
        expect(stdout.match(/^\s*[A-R] \S.*(?:deterministic|tagger|out of scope)/gm)).toHaveLength(18);
    }
  });

  test.each([
    [["--max-missed", "34%", "--max-false-alarms", "50%"], 0],
    [["--max-missed", "33%"], 1],
    [["--max-false-alarms", "49%"], 1],
  ])("%j exits %i", async (flags, expected) => {
    expect((await runCli(["eval", "notes.jsonl", ...flags], { cwd: dataset() })).code).toBe(expected);
  });

  test("a run with a sidecar is shown beside the run without it", async () => {
    const { endpoint } = await stubSidecar(findsName("Mira Holt"));
    const { stdout } = await runCli(["eval", "notes.jsonl", "--sidecar", endpoint, "--format", "json"], {
      cwd: dataset(),
    });
    expect(JSON.parse(stdout).results).toMatchObject([
      { arm: "in-process", recall: { count: 2, of: 3 }, false_alarms: { count: 1, of: 2 } },
      { arm: "with sidecar", recall: { count: 2, of: 3 } },
    ]);
  });

  test("a failing sidecar is an error, not a score", async () => {
    const { endpoint } = await stubSidecar(() => ({ error: "busy" }));
    const { code, stdout, stderr } = await runCli(["eval", "--synthetic-phi", "5", "--sidecar", endpoint]);
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toContain("sidecar/malformed");
  });

  test("a synthetic run names its source, and can be saved and rendered again", async () => {
    const cwd = tempFolder();
    const first = await runCli(["eval", "--synthetic-phi", "100", "--seed", "5", "--out", "run.json"], { cwd });
    expect(first.stdout.replace(/\s+/g, " ")).toContain("measured on synthetic PHI (seed 5)");
    expect((await runCli(["report", join(cwd, "run.json")])).stdout).toBe(first.stdout);
  });
});
