// Recall, changed clean texts and throughput on ASQ-PHI, beside Presidio and openredaction with their defaults.
// Usage: npm run build && node tools/bench/pii.js DATA_FOLDER   (the folder that holds pii-asq-phi.jsonl)
import { join } from "node:path";
import { attempt, failed, figure, verify } from "./support/attempt.js";
import { askPeer, OPENREDACTION, PRESIDIO } from "./support/peers.js";
import { importLibrary, importSource } from "./support/source.js";
import { renderTables, share, show, throughput } from "./support/tables.js";
import { cpuSeconds, median, repeat } from "./support/timing.js";

export const PII_PEERS = [PRESIDIO, OPENREDACTION];

const PASSES = 10;
const TIMED_RUNS = 5;
const LONG_TEXT_COPIES = 50;

async function warmSeconds(work) {
  await work();
  return median(await repeat(TIMED_RUNS, () => cpuSeconds(work)));
}

/** Rates are MB/s by CPU time: `rates` with one text a call, `longRate` ours on all the texts joined and repeated. */
export async function benchPii(dataFolder, { limit } = {}) {
  const { detect, mask } = await importLibrary();
  const { judgeCase } = await importSource("src/eval/recall/recall-experiment.ts");
  const { recallOf, scoreArm } = await importSource("src/eval/recall/recall-run.ts");
  const { readDataset } = await importSource("src/trials/read-dataset.ts");
  const cases = (await readDataset([join(dataFolder, "pii-asq-phi.jsonl")])).spanCases.slice(0, limit);
  const texts = cases.map(({ text }) => text);
  const megabytes = (text) => Buffer.byteLength(text) / 1e6;

  const seconds = await warmSeconds(async () => {
    for (let pass = 0; pass < PASSES; pass++) for (const text of texts) await mask(text);
  });
  const longText = `${texts.join("\n")}\n`.repeat(LONG_TEXT_COPIES);
  const longRate = megabytes(longText) / (await warmSeconds(() => mask(longText)));

  const peer = (command) =>
    attempt(() => {
      const result = askPeer(command(), texts);
      verify("it finds identifiers", result.spans.flat().length > 0, true);
      return result;
    });
  const script = (name) => join(import.meta.dirname, name);
  const results = Object.entries({
    modelrig: {
      spans: await Promise.all(texts.map((text) => detect(text, { detectors: ["safe-harbor@v1"] }))),
      seconds: seconds / PASSES,
    },
    Presidio: await peer(() => [PRESIDIO.path("bin/python"), script("pii-presidio.py")]),
    openredaction: await peer(() => [process.execPath, script("pii-openredaction.js"), OPENREDACTION.path()]),
  });
  const rateOf = (result) => figure(result, ({ seconds }) => megabytes(texts.join("")) / seconds);

  // The recall probe's own counting judges every tool.
  function accuracyOf({ spans }) {
    const judged = cases.map((spanCase, index) => judgeCase(spanCase, spans[index]));
    const { recall, false_alarms } = scoreArm("in-process", judged);
    return {
      "Recall, deterministic classes": share(recall),
      "Recall, names and places": share(recallOf(judged, (type) => type === "name" || type === "address")),
      "Identifier-free texts changed": share(false_alarms),
    };
  }
  const rows = results.map(([tool, result]) => ({
    table: "tools",
    cells: { "On ASQ-PHI": tool, Speed: show(rateOf(result), throughput), ...(!failed(result) && accuracyOf(result)) },
  }));
  const rates = Object.fromEntries(results.map(([tool, result]) => [tool, rateOf(result)]));
  return { rates, longRate, longBytes: Buffer.byteLength(longText), rows };
}

if (process.argv[1] === import.meta.filename) {
  if (!process.argv[2]) throw new Error("Name the folder that holds pii-asq-phi.jsonl.");
  for (const { install } of PII_PEERS) install();
  console.log(renderTables((await benchPii(process.argv[2])).rows));
}
