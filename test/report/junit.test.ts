import fc from "fast-check";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { renderJunit } from "../../src/report/render-junit.js";
import { hostileText, LOG_COMMAND } from "./hostile-text.js";
import { reportFilledWith, sampleReport } from "./sample-report.js";

/** Throws on anything but well-formed XML. */
function elementsOf(xml) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => elements.push({ tag: name, ...attributes }));
  parser.write(xml).close();
  return elements;
}

test("a failed check is a failure, and an inconclusive one an error", () => {
  const checks = ["passed", "failed", "inconclusive"].map((status) => ({ name: status, status, detail: "a < b" }));
  expect(elementsOf(renderJunit(sampleReport({ checks })))).toMatchObject([
    { tag: "testsuites", tests: "3", failures: "1", errors: "1" },
    { tag: "testsuite", name: "Guard evaluation" },
    { tag: "testcase", name: "passed" },
    { tag: "system-out" },
    { tag: "testcase", name: "failed" },
    { tag: "failure", message: "a < b" },
    { tag: "testcase", name: "inconclusive" },
    { tag: "error", message: "a < b" },
    { tag: "system-out" },
  ]);
});

test.each([
  ["passed", { tests: "1", failures: "0", errors: "0" }],
  ["failed", { tests: "1", failures: "1", errors: "0" }],
  ["inconclusive", { tests: "1", failures: "0", errors: "1" }],
])("a %s run with no checks still shows its verdict", (status, totals) => {
  expect(elementsOf(renderJunit(sampleReport({ status, checks: [] })))[0]).toMatchObject(totals);
});

test("any text gives well-formed XML of the same shape", () => {
  const tags = (xml) => elementsOf(xml).map(({ tag }) => tag);
  fc.assert(
    fc.property(fc.oneof(hostileText, fc.string({ unit: "binary" })), (text) => {
      const xml = renderJunit(reportFilledWith(text));
      expect(tags(xml)).toEqual(["testsuites", "testsuite", "testcase", "failure", "system-out"]);
      expect(xml).not.toMatch(LOG_COMMAND);
    }),
    { seed: 1 },
  );
});
