// Reads the examples as the tagger will. Usage: tsx prepare.ts WORK_FOLDER. Writes forms.json and tokens.bin.
import { createReadStream, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { featuresOf, tokensOf } from "../../src/detect/pii/tagger/tokens.js";

const LABELS: Record<string, number> = { N: 1, A: 2, "?": 3 };
const END_OF_EXAMPLE = -1;

const work = process.argv[2] as string;
const ids = new Map<string, number>();
const forms = [];
// Each token is its form's number times four, plus its label.
const stream: number[] = [];
for await (const line of createInterface(createReadStream(join(work, "examples.jsonl")))) {
  const { text, spans } = JSON.parse(line) as { text: string; spans: [number, number, string][] };
  for (const token of tokensOf(text)) {
    const form = token.gap + token.text.replace(/\d/g, "0");
    if (!ids.has(form)) ids.set(form, forms.push(featuresOf(token)) - 1);
    const span = spans.find(([start, end]) => start <= token.start && token.start < end);
    stream.push((ids.get(form) as number) * 4 + (LABELS[span?.[2] ?? ""] ?? 0));
  }
  stream.push(END_OF_EXAMPLE);
}
writeFileSync(join(work, "forms.json"), JSON.stringify(forms));
writeFileSync(join(work, "tokens.bin"), Int32Array.from(stream));
console.log(`${stream.length} tokens in ${forms.length} forms`);
