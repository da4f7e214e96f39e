// Times openredaction on each text in a JSON list on stdin, and prints its spans. Usage: pii-openredaction.js FOLDER
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { cpuSeconds } from "./support/timing.js";

const { OpenRedaction } = createRequire(join(process.argv[2], "package.json"))("openredaction");
const texts = await json(process.stdin);
const redactor = new OpenRedaction();

// The first pass gives the spans and warms it up; the second is timed.
const spans = [];
for (const text of texts) {
  const { detections } = await redactor.detect(text);
  spans.push(detections.map(({ type, confidence, position: [start, end] }) => ({ type, confidence, start, end })));
}
const seconds = await cpuSeconds(async () => {
  for (const text of texts) await redactor.detect(text);
});
console.log(JSON.stringify({ spans, seconds }));
