import { Chalk } from "chalk";
import { printable } from "../base/text.js";
import { escapeMarkup } from "./escape.js";
import { statusOf } from "./gate.js";
import type { Check, Report } from "./report.js";
import { renderText } from "./terminal/render-text.js";

/** With the controls that `printable` escapes, these are the characters that XML 1.0 cannot hold in any form. */
const NOT_XML = /[\p{Cs}\ufffe\uffff]/gu;

/** Each check is a test case. Wrong cases are not: a run that passes its gates may have some. */
export function renderJunit(report: Report): string {
  const { title, status, headline } = report;
  const explained = report.checks.length > 0 && statusOf(report.checks) === status;
  const checks = explained ? report.checks : [{ name: "verdict", status, detail: headline }, ...report.checks];
  const count = (wanted: Check["status"]) => checks.filter((check) => check.status === wanted).length;
  const totals = `tests="${checks.length}" failures="${count("failed")}" errors="${count("inconclusive")}"`;
  const text = renderText(report, { chalk: new Chalk({ level: 0 }), width: Infinity });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="modelrig" ${totals}>`,
    `  <testsuite name="${xml(title)}" ${totals} skipped="0">`,
    ...checks.map((check) => testCase(check, title)),
    `    <system-out>${xml(text, { keepLines: true })}</system-out>`,
    "  </testsuite>",
    "</testsuites>",
    "",
  ].join("\n");
}

function testCase({ name, status, detail }: Check, suite: string): string {
  const element = { passed: "system-out", failed: "failure", inconclusive: "error" }[status];
  const attributes = status === "passed" ? "" : ` type="${status}" message="${xml(detail)}"`;
  return [
    `    <testcase classname="${xml(suite)}" name="${xml(name)}">`,
    `      <${element}${attributes}>${xml(detail)}</${element}>`,
    "    </testcase>",
  ].join("\n");
}

function xml(text: string, options?: { keepLines: boolean }): string {
  return escapeMarkup(printable(text, options).replace(NOT_XML, "\ufffd"));
}
