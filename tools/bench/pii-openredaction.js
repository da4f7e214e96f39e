// Times openredaction on each text in a JSON list, and writes its spans. Usage: pii-openredaction.js IN OUT FOLDER
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const [input, output, folder] = process.argv.slice(2);
const { OpenRedaction } = createRequire(join(folder, "package.json"))("openredaction");
const texts = JSON.parse(readFileSync(input, "utf8"));
const redactor = new OpenRedaction();

// The first pass gives the spans and warms it up; the second is timed.
const spans = [];
for (const text of texts) {
  const { detections } = await redactor.detect(text);
  spans.push(detections.map(({ type, confidence, position: [start, end] }) => ({ type, confidence, start, end })));
}
const started = process.cpuUsage();
for (const text of texts) await redactor.detect(text);
const { user, system } = process.cpuUsage(started);
writeFileSync(output, JSON.stringify({ spans, seconds: (user + system) / 1e6 }));
