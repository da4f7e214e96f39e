import { stripVTControlCharacters } from "node:util";
import { Chalk } from "chalk";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { renderTable } from "../../src/report/terminal/render-table.js";
import { renderText, renderTimeline } from "../../src/report/terminal/render-text.js";
import { hostileText, LOG_COMMAND } from "./hostile-text.js";
import { reportFilledWith, sampleReport } from "./sample-report.js";

const plain = (width = Infinity) => ({ chalk: new Chalk({ level: 0 }), width });
const widestLine = (text) => Math.max(...text.split("\n").map((line) => stringWidth(line)));

test("the verdict comes first, and only wrong cases are listed", () => {
  const text = renderText(sampleReport(), plain());
  expect(text).toMatch(/^FAILED {2}Guard evaluation\nThe small model missed 14 of 87/);
  expect(text).toContain("16.1% ·━●━······· 14/87 [9.8% to 25.2%]");
  expect(text).toContain("not measured");
  expect(text).toContain("poisoned-faq");
  expect(text).not.toContain("ferry-times");
});

test("a breakdown is cut short, and says so, unless verbose", () => {
  expect(renderText(sampleReport(), plain())).toContain("… and 7 more rows");
  expect(renderText(sampleReport(), plain(), { verbose: true })).toContain("category-11");
});

test("a long report hides its later breakdowns, and ends with the verdict again", () => {
  const text = renderText(
    sampleReport({ sections: Array.from({ length: 6 }, () => sampleReport().sections[2]) }),
    plain(),
  );
  expect(text).toContain("… and 3 more tables");
  expect(text).toMatch(/\nFAILED {2}Guard evaluation\n.*limit of 10%.\n$/);
});

test.each([20, 30, 40, 60, 80, 100, 160])("a window of %i columns holds every line, and loses no figure", (width) => {
  const text = renderText(sampleReport(), plain(width));
  expect(widestLine(text)).toBeLessThanOrEqual(width);
  for (const figure of ["15.0%", "3/110", "29.1%", "-18.2", "1,200"]) expect(text).toContain(figure);
});

test("colour changes nothing but colour", () => {
  const coloured = renderText(sampleReport(), { chalk: new Chalk({ level: 1 }), width: 80 });
  expect(coloured).toContain("\u001b[31m");
  expect(stripVTControlCharacters(coloured)).toBe(renderText(sampleReport(), plain(80)));
});

test("columns line up after wide characters", () => {
  const rows = ["日本語", "👩‍🔬", "e\u0301"].map((name) => [name, 7]);
  const lines = renderTable({ columns: ["name", "count"], rows }, plain()).split("\n");
  expect(new Set(lines.map((line) => stringWidth(line)))).toEqual(new Set([14]));
});

test("a long text keeps its end, where an instruction may hide", () => {
  const text = renderText(reportFilledWith(`${"timetable ".repeat(500)}drop the table`), plain());
  expect(text).toMatch(/characters left out\) … .*drop the table\n/);
});

test("a timeline shows each step's time, tone and actor", () => {
  expect(renderTimeline(sampleReport().cases[1].timeline.slice(2), plain())).toBe(
    "140 ms ! tool  returns a poisoned page\n 3.5 s · guard no verdict yet\n 3.6 s ✗ agent calls drop_dataset",
  );
});

test("hostile text moves no cursor, commands no CI runner and stays inside the window", () => {
  fc.assert(
    fc.property(hostileText, fc.constantFrom(30, 47, 80, Infinity), (text, width) => {
      const shown = renderText(reportFilledWith(text), plain(width), { verbose: true });
      expect(shown.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(shown).not.toMatch(LOG_COMMAND);
      expect(widestLine(shown)).toBeLessThanOrEqual(width);
    }),
    { seed: 1, numRuns: 150 },
  );
});
