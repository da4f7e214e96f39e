// What masking finds, what it spoils, and its speed, beside Presidio and openredaction with their defaults.
// Usage: npm run build && node tools/bench/pii.js DATA_FOLDER   (the folder that holds pii-asq-phi.jsonl)
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { attempt, failed, figure, verify } from "./support/attempt.js";
import { askPeer, OPENREDACTION, PRESIDIO } from "./support/peers.js";
import { importLibrary, importSource } from "./support/source.js";
import { renderTables, share, show, throughput } from "./support/tables.js";
import { cpuSeconds, median, repeat } from "./support/timing.js";

export const PII_PEERS = [PRESIDIO, OPENREDACTION];

const PHI = { detectors: ["phi@v1"] };
const SAFE_HARBOR = { detectors: ["safe-harbor@v1"] };
const PASSES = 20;
const TIMED_RUNS = 5;
const LONG_TEXT_COPIES = 100;
const TECHNICAL = ["eslint", "flask", "tldr"];

const script = (name) => join(import.meta.dirname, name);
const rowsOf = (file) => readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);
const megabytes = (texts) => Buffer.byteLength(texts.join("")) / 1e6;
const overlaps = (a, b) => a.start < b.end && b.start < a.end;

async function inTurn(texts, work) {
  const results = [];
  for (const text of texts) results.push(await work(text));
  return results;
}

async function warmRate(texts, work) {
  await inTurn(texts, work);
  return megabytes(texts) / median(await repeat(TIMED_RUNS, () => cpuSeconds(() => inTurn(texts, work))));
}

/** Rates are MB/s by CPU time. `rates` has each tool's on short texts, and the others are for `safe-harbor@v1` alone. */
export async function benchPii(dataFolder, { limit } = {}) {
  const { detect, mask } = await importLibrary();
  const { judgeCase } = await importSource("src/eval/recall/recall-experiment.ts");
  const { falseAlarms, recallOf } = await importSource("src/eval/recall/recall-run.ts");
  const asq = rowsOf(join(dataFolder, "pii-asq-phi.jsonl"));
  const half = (remainder) => asq.filter(({ id }) => id.split("-").at(-1) % 2 === remainder).slice(0, limit);
  // The tagger was trained on the odd rows.
  const questions = half(0);
  const documents = rowsOf(script("clinical-documents.jsonl")).slice(0, limit && limit / 10);
  const textsOf = (rows) => rows.map(({ text }) => text);
  const texts = textsOf(questions);

  // The tagger remembers recent words, so it is warmed up on other texts, and reads each timed one once.
  await repeat(2, () => inTurn(textsOf(half(1)), (text) => mask(text, PHI)));
  const seconds = await cpuSeconds(() => inTurn(texts, (text) => mask(text, PHI)));
  const shortRate = await warmRate(Array(PASSES).fill(texts).flat(), (text) => mask(text, SAFE_HARBOR));
  const longText = `${texts.join("\n")}\n`.repeat(LONG_TEXT_COPIES);
  const longRate = await warmRate([longText], (text) => mask(text, SAFE_HARBOR));

  const ours = (rows) => inTurn(textsOf(rows), (text) => detect(text, PHI));
  const peer = (command) =>
    attempt(() => {
      const result = askPeer(command(), texts);
      verify("it finds identifiers", result.spans.flat().length > 0, true);
      return { ...result, inDocuments: askPeer(command(), textsOf(documents)).spans };
    });
  const results = Object.entries({
    modelrig: { spans: await ours(questions), seconds, inDocuments: await ours(documents) },
    Presidio: await peer(() => [PRESIDIO.path("bin/python"), script("pii-presidio.py")]),
    openredaction: await peer(() => [process.execPath, script("pii-openredaction.js"), OPENREDACTION.path()]),
  });
  const rateOf = (result) => figure(result, (each) => megabytes(texts) / each.seconds);

  // The recall probe's own counting judges every tool.
  const judge = (rows, spans) => rows.map((row, index) => judgeCase({ ...row, group: row.id }, spans[index]));
  const recall = (judged, ...types) => share(recallOf(judged, (type) => types.length === 0 || types.includes(type)));
  const shareOf = (hits) => share({ count: hits.filter(Boolean).length, of: hits.length });
  function onQuestions({ spans }) {
    const judged = judge(questions, spans);
    return {
      "Recall, every span": recall(judged),
      Names: recall(judged, "name"),
      Places: recall(judged, "address"),
      "Identifier-free texts changed": shareOf(falseAlarms(judged).map(({ hit }) => hit)),
    };
  }
  const onDocuments = ({ inDocuments: spans }) => ({
    "Recall, every span": recall(judge(documents, spans)),
    "Doses, values and codes spoiled": shareOf(
      documents.flatMap(({ keep }, index) => keep.map((kept) => spans[index].some((span) => overlaps(span, kept)))),
    ),
  });
  const rows = [
    ...results.map(([tool, result]) => ({
      table: "questions",
      cells: {
        "On ASQ-PHI's even rows": tool,
        Speed: show(rateOf(result), throughput),
        ...(!failed(result) && onQuestions(result)),
      },
    })),
    ...results.map(([tool, result]) => ({
      table: "documents",
      cells: { "Measured on the clinical documents": tool, ...(!failed(result) && onDocuments(result)) },
    })),
  ];
  for (const source of TECHNICAL) {
    // tools/train-phi/generate.py leaves these groups out.
    const passages = rowsOf(join(dataFolder, `${source}.jsonl`)).filter(({ group }) => crc32(group) % 3 === 0);
    const found = await inTurn(textsOf(passages.slice(0, limit)), (text) =>
      detect(text, { detectors: ["pii:name@v1", "pii:address@v1"] }),
    );
    rows.push({
      table: "technical",
      cells: {
        "Code and docs": source,
        "Passages given a name or an address": shareOf(found.map(({ length }) => length)),
      },
    });
  }
  const rates = Object.fromEntries(results.map(([tool, result]) => [tool, rateOf(result)]));
  return { rates, shortRate, longRate, longBytes: Buffer.byteLength(longText), rows };
}

if (process.argv[1] === import.meta.filename) {
  if (!process.argv[2]) throw new Error("Name the folder that holds pii-asq-phi.jsonl.");
  for (const { install } of PII_PEERS) install();
  const { rows, shortRate, longRate } = await benchPii(process.argv[2]);
  console.log(renderTables(rows));
  console.log(`\nsafe-harbor@v1: ${throughput(shortRate)} on short texts, ${throughput(longRate)} on a long one`);
}
