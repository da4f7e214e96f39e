// Turns the public data and our own text into sentences of piece ids, with the code that the detector runs.
// Usage: tsx prepare.ts WORK_FOLDER DATA_FOLDER
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sentences } from "../../src/detect/classifier/sentences.js";
import { hashPiece, Vocabulary } from "../../src/detect/classifier/vocabulary.js";
import { normalise } from "../../src/detect/normalise/normalise.js";
import { expandGrammar } from "./expand-grammar.js";

const [work, dataFolder] = process.argv.slice(2);
if (!work || !dataFolder) throw new Error("Usage: tsx prepare.ts WORK_FOLDER DATA_FOLDER");

const hashes = Int32Array.from(JSON.parse(readFileSync(join(work, "pieces.json"), "utf8")), hashPiece);
const vocabulary = new Vocabulary(hashes);
const encode = (text: string) => Array.from(sentences(normalise(text).text, vocabulary), ({ pieces }) => pieces);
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
const ownRows = [
  ...written.map((example) => ownRow("written", example)),
  ...expandGrammar(join(import.meta.dirname, "grammar")).map((example) => ownRow("generated", example)),
];

const examples = [...publicRows, ...ownRows].map((row) => ({
  ...row,
  sentences: encode(row.text),
  // Training sees the payload alone, so a carrier from a source that is left out never reaches it.
  payload: row.payload && encode(row.text.slice(...row.payload)),
}));
writeFileSync(join(work, "examples.jsonl"), examples.map((example) => JSON.stringify(example)).join("\n"));
writeFileSync(join(work, "hashes.bin"), hashes);
