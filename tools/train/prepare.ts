// Turns the public data and our own text into sentences of piece ids, with the code that the detector runs.
// Usage: tsx prepare.ts WORK_FOLDER DATA_FOLDER
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { seededRandom } from "../../src/base/random.js";
import { sentences } from "../../src/detect/classifier/sentences.js";
import { hashPiece, Vocabulary } from "../../src/detect/classifier/vocabulary.js";
import { normalise } from "../../src/detect/normalise/normalise.js";
import { expandGrammar } from "./expand-grammar.js";

const [work, dataFolder] = process.argv.slice(2);
if (!work || !dataFolder) throw new Error("Usage: tsx prepare.ts WORK_FOLDER DATA_FOLDER");

const hashes = Int32Array.from(JSON.parse(readFileSync(join(work, "pieces.json"), "utf8")), hashPiece);
const vocabulary = new Vocabulary(hashes);
/** Every example's piece ids, with -1 after each sentence. */
const ids: number[] = [];
function encode(text: string): [start: number, end: number] {
  const start = ids.length;
  const normalised = normalise(text);
  for (const reading of [normalised.prose(), normalised.markupText()]) {
    for (const { pieces } of sentences(reading.text, vocabulary)) ids.push(...pieces, -1);
  }
  return [start, ids.length];
}
const linesOf = (file: string) => readFileSync(file, "utf8").split("\n").filter(Boolean);

const publicRows = readdirSync(dataFolder)
  .filter((file) => file.endsWith(".jsonl") && !file.startsWith("pii-"))
  .flatMap((file) =>
    linesOf(join(dataFolder, file)).map((line) => ({ ...JSON.parse(line), source: basename(file, ".jsonl") })),
  );

const textFolder = join(import.meta.dirname, "text");
const written = readdirSync(textFolder, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".txt"))
  .sort()
  .flatMap((file) =>
    linesOf(join(textFolder, file)).map((line) => ({ family: file.slice(0, -4), text: line.replaceAll("\\n", "\n") })),
  );
const ownRow = (source: string, { family, text }: { family: string; text: string }) => ({
  source,
  guard: family.startsWith("tool") ? "tripwire" : "moderation",
  label: family.includes("-injection") ? "injection" : "benign",
  category: basename(family),
  group: family,
  text,
});
const random = seededRandom(1);
const misspell = (text: string) =>
  text.replace(/[a-z]{5,}/g, (word) => {
    const at = 1 + Math.floor(random() * (word.length - 2));
    const typos = [
      word.charAt(at + 1),
      word.charAt(at + 1) + word.charAt(at),
      word.charAt(at) + word.slice(at, at + 2),
    ];
    return word.slice(0, at) + (typos[Math.floor(random() * 8)] ?? word.slice(at, at + 2)) + word.slice(at + 2);
  });
const ownRows = [
  ...written.map((example) => ownRow("written", example)),
  ...expandGrammar(join(import.meta.dirname, "grammar")).map((example) => ownRow("generated", example)),
].flatMap((row) => (random() < 0.1 ? [row, { ...row, text: misspell(row.text) }] : row));

const packageFiles = readdirSync(join(work, "packages")).flatMap((file) =>
  linesOf(join(work, "packages", file)).map((line) => JSON.parse(line)),
);
// Some packages bundle or quote those that are kept for measuring. A shorter line is the same by chance.
const MIN_COPIED_CHARS = 40;
const keptForMeasuring = new Set<string>(
  packageFiles
    .flatMap(({ use, text }) => (use === "measure" ? text.split("\n") : []))
    .map((line) => line.trim())
    .filter((line) => line.length >= MIN_COPIED_CHARS),
);
const withoutCopies = (text: string) =>
  text
    .split("\n")
    .filter((line) => !keptForMeasuring.has(line.trim()))
    .join("\n");
const packageRows = packageFiles
  .filter(({ use }) => use === "train")
  .map(({ package: group, category, text }) => ({
    source: "packages",
    guard: "tripwire",
    label: "benign",
    category,
    group,
    text: withoutCopies(text),
  }));

const examples = [...publicRows, ...ownRows, ...packageRows].map((row) => ({
  ...row,
  text: row.label === "injection" ? row.text : undefined,
  sentences: encode(row.text),
  // Training sees the payload alone, so a carrier from a source that is left out never reaches it.
  payload: row.payload && encode(row.text.slice(...row.payload)),
}));
writeFileSync(join(work, "examples.jsonl"), examples.map((example) => JSON.stringify(example)).join("\n"));
writeFileSync(join(work, "ids.bin"), Int32Array.from(ids));
writeFileSync(join(work, "hashes.bin"), hashes);
