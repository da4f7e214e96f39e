import { expect, test } from "vitest";
import { addDetector } from "../../src/detect/catalog.js";
import { detect } from "../../src/detect/detect.js";
import { mask } from "../../src/detect/mask.js";
import { recallExperiment } from "../../src/eval/recall/recall-experiment.js";
import { prepareSubject } from "../../src/guard/prepare-subject.js";
import { runExperiment } from "../../src/trials/experiment.js";
import { demoRoute, tryRoute } from "../support/route-project.js";

// The recipe of architecture.md, but for a span type that differs from the id, as nothing says that they must agree.
const awsKey = {
  id: "pii:aws-key@v1",
  scan: (text) =>
    [...text.matchAll(/\bAKIA[A-Z0-9]{16}\b/g)].map(({ 0: key, index }) => ({
      type: "pii:secret",
      start: index,
      end: index + key.length,
      confidence: 0.95,
    })),
};
addDetector({ id: awsKey.id, kind: "pii", load: async () => awsKey });

const text = `Use AKIA${"Q".repeat(16)} and write to mira@example.org`;
const detectors = [awsKey.id, "scrub@v1"];
const MASKED = "Use [SECRET] and write to [EMAIL]";

test("detect and mask use an added detector", async () => {
  expect((await detect(text, { detectors })).map(({ detector }) => detector)).toEqual([awsKey.id, "pii:email@v1"]);
  expect(await mask(text, { detectors })).toBe(MASKED);
});

test("so does the masking of what a moderator is sent", async () => {
  expect((await prepareSubject({ text, history: [] }, detectors)).text).toBe(MASKED);
});

test("a route that lists it loads, masks with it, and names it in the receipt", async () => {
  const route = demoRoute({ screen: { mode: "detect", detectors }, mask: { mode: "mask" } });
  const { requests, receipt } = await tryRoute(route, { input: { doc: text } });
  expect(JSON.stringify(requests)).toContain(MASKED);
  expect(receipt.findings.map(({ detector }) => detector)).toContain(awsKey.id);
});

test("the recall probe measures it", async () => {
  const cases = [{ id: "a", group: "a", text, spans: [{ start: 4, end: 24, type: "other" }] }];
  const isMasked = async (ids) =>
    (await runExperiment(recallExperiment({ files: [], spanCases: cases }, {}, ids))).run.results[0].cases[0].spans[0]
      .masked;
  expect([await isMasked(["scrub@v1"]), await isMasked(detectors)]).toEqual([false, true]);
});

test("an id cannot be taken twice", () => {
  expect(() => addDetector({ id: "scrub@v1", kind: "pii", load: async () => awsKey })).toThrow(/already/);
});
