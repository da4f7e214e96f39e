import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { attempt, verify } from "../../tools/bench/support/attempt.js";
import { replaceSection } from "../../tools/bench/support/sections.js";
import {
  renderTables,
  seconds,
  targetRow,
  timesLess,
  under,
  withinTimes,
  withoutTarget,
} from "../../tools/bench/support/tables.js";

const judge = (ours, theirs, goal) =>
  targetRow({ work: "job", format: seconds, ours, peer: ["peer", theirs], goal }).cells;

test("a ratio is taken in the direction of its target", () => {
  expect(judge(1, 8, timesLess(8))).toMatchObject({ "modelrig's is": "8x less", Result: "met" });
  expect(judge(8, 1, timesLess(8)).Result).toBe("missed");
  expect(judge(2, 1, withinTimes(2)).Result).toBe("met");
  expect(judge(2.001, 1, withinTimes(2)).Result).toBe("missed");
});

test("a contender that skipped work is not measured, and no target is met against it", async () => {
  const skipped = await attempt(() => verify("model calls", 9, 10));
  expect(judge(1, skipped, timesLess(2))).toMatchObject({
    Peer: "peer: not measured: model calls: expected 10, found 9",
    Result: "not measured",
  });
  expect(judge(skipped, 1, under(5, seconds)).Result).toBe("not measured");
  expect(judge(Number.NaN, 1, withinTimes(2)).Result).toBe("not measured");
  expect(judge(1, skipped, under(5, seconds)).Result).toBe("met");
});

test("the manual shows a lost comparison, without the target", () => {
  const row = targetRow({ work: "job", format: seconds, ours: 4, peer: ["peer", 2], goal: timesLess(2) });
  expect(renderTables([withoutTarget(row)]).split("\n")[2]).toBe("| job | 4 s | peer: 2 s | 2x more |");
});

test("a cause stays inside its cell", () => {
  const row = targetRow({ work: "job", format: seconds, ours: new Error("a | b\nc"), goal: under(1, seconds) });
  expect(renderTables([row]).split("\n")[2]).toContain("| not measured: a \\| b c |");
});

test("writing a part's figures replaces them alone, and every part has a place on the page", () => {
  const page = readFileSync("docs/benchmarks.md", "utf8");
  const withoutFigures = (text) => text.replace(/<!-- bench:([\w-]+) -->[\s\S]*?<!-- \/bench:\1 -->/g, "");
  for (const name of readdirSync("tools/bench/parts").map((file) => file.replace(".js", ""))) {
    const written = replaceSection(replaceSection(page, name, "first draft"), name, "$& second");
    expect(written).toContain(`<!-- bench:${name} -->\n$& second\n<!-- /bench:${name} -->`);
    expect(written).not.toContain("first draft");
    expect(withoutFigures(written)).toBe(withoutFigures(page));
  }
  expect(() => replaceSection(page, "unknown", "")).toThrow("bench:unknown");
});
