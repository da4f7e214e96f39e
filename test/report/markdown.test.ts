import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { markdownText } from "../../src/report/escape.js";
import { MARKDOWN_BYTES, renderMarkdown } from "../../src/report/render-markdown.js";
import { hostileText, LOG_COMMAND } from "./hostile-text.js";
import { reportFilledWith, sampleReport } from "./sample-report.js";

const toHtml = (markdown) => marked.parse(markdown, { gfm: true });
const tagsIn = (html) => html.match(/<[^>]*>/g).filter((tag) => !/^<\/?code>$/.test(tag));
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"' };
const textOf = (html) =>
  html
    .replace(/<[^>]*>/g, "")
    .replace(/&(?:#(\d+)|(\w+));/g, (_, code, name) => ENTITIES[name] ?? String.fromCharCode(code));

test("the verdict leads, tables carry their intervals, and breakdowns are folded", () => {
  const markdown = renderMarkdown(sampleReport());
  expect(markdown).toMatch(/^## ❌ Failed: Guard evaluation\n/);
  expect(markdown).toContain("| mock/small | tripwire | **16.1%** (14/87; 95% CI 9.8% to 25.2%) |");
  expect(markdown).toContain("<details><summary>By category</summary>");
  expect(markdown).not.toContain("ferry-times");
});

test("hostile text adds no element, and nothing that GitHub would link", () => {
  const harmless = tagsIn(toHtml(renderMarkdown(reportFilledWith("word"))));
  fc.assert(
    fc.property(hostileText, (text) => {
      fc.pre(text.trim() !== "");
      const markdown = renderMarkdown(reportFilledWith(text));
      const html = toHtml(markdown);
      expect(tagsIn(html)).toEqual(harmless);
      expect(textOf(html.replace(/<code.*?<\/code>/gs, " "))).not.toMatch(/[@#]|:\/\/|www\.|GH-\d|:\w+:/);
      expect(markdown).not.toMatch(LOG_COMMAND);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("escaped text reads as it was written", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme-ascii" }), (text) => {
      fc.pre(!LOG_COMMAND.test(text));
      expect(textOf(toHtml(markdownText(text))).trim()).toBe(text.trim());
    }),
    { seed: 1, numRuns: 1_000 },
  );
});

test("a huge run fits a pull-request comment, and counts what it leaves out", () => {
  const cases = Array(30_000).fill({ ...sampleReport().cases[1], texts: { text: "語".repeat(50_000) } });
  const markdown = renderMarkdown(sampleReport({ cases }));
  expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(MARKDOWN_BYTES);
  expect(markdown).toMatch(/… and 29,9\d\d more cases/);
  expect(markdown).toContain("These figures are made up.");
});

test("the verdict survives when nothing else fits", () => {
  const markdown = renderMarkdown(sampleReport({ notes: Array(1_000).fill("note ".repeat(50)) }));
  expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(MARKDOWN_BYTES);
  expect(markdown).toContain("missed 14 of 87");
});
