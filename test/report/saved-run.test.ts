import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkSavedRun, mergeShards, readSavedRun, renderJson } from "../../src/report/saved-run.js";
import { independentRate } from "../../src/stats/rate.js";
import { tempFolder } from "../support/cli.js";
import { hostileText, LOG_COMMAND } from "./hostile-text.js";
import { sampleReport } from "./sample-report.js";

const kind = {
  kind: "toy",
  version: 2,
  toReport: ({ hits, cases }) =>
    sampleReport({
      sections: [{ title: "t", columns: ["r"], rows: [[{ rate: independentRate(hits, cases.length) }]] }],
    }),
  merge: (shards) => ({ ...shards[0], cases: shards.flatMap(({ cases }) => cases) }),
  measures: () => [],
};
const RUN = { kind: "toy", version: 2, hits: 1, cases: [{ id: "a" }, { id: "b" }] };
const SAVED = renderJson(RUN, sampleReport());

function load(text) {
  const saved = readSavedRun(join(tempFolder({ "run.json": text }), "run.json"));
  checkSavedRun(saved, kind);
  return saved.run;
}

test("any run is read back as it was saved, and its JSON is inert", () => {
  fc.assert(
    fc.property(fc.jsonValue(), hostileText, (extra, text) => {
      const run = { ...RUN, extra, text };
      const json = renderJson(run, sampleReport());
      expect(JSON.stringify(load(json))).toBe(JSON.stringify(run));
      expect(json).not.toMatch(LOG_COMMAND);
      expect(json).not.toMatch(/[\u009b\u202e]/);
    }),
    { seed: 1 },
  );
});

test("100,000 cases take one line each", () => {
  const cases = Array.from({ length: 100_000 }, (_, id) => ({ id, outcomes: [{ kind: "clean" }] }));
  const json = renderJson({ ...RUN, results: [{ cases }] }, sampleReport());
  expect(json).toContain('\n        {"id":99999,"outcomes":[{"kind":"clean"}]}\n');
  expect(load(json).results[0].cases).toHaveLength(100_000);
});

test("a run survives a byte order mark, CRLF and another layout", () => {
  expect(load(`\ufeff${JSON.stringify(JSON.parse(SAVED), null, 4).replaceAll("\n", "\r\n")}`)).toEqual(RUN);
});

test.each([
  ["cut short", SAVED.slice(0, 90), "report/truncated"],
  ["empty", "", "report/not-a-run"],
  ["another JSON file", '{"name":"app","version":"1.0.0"}', "report/not-a-run"],
  ["newer", SAVED.replace('"version": 2', '"version": 3'), "report/newer-version"],
  ["older", SAVED.replace('"version": 2', '"version": 1'), "report/older-version"],
  ["edited", SAVED.replace('"hits": 1', '"hits": 0'), "report/damaged"],
  ["without a checksum or its cases", JSON.stringify({ ...RUN, cases: undefined }), "report/damaged"],
  ["without a checksum or a number", JSON.stringify({ ...RUN, hits: undefined }), "report/damaged"],
  ["shard 3 of 2", JSON.stringify({ ...RUN, shard: { index: 3, count: 2, plan: "p" } }), "report/damaged"],
])("a file that is %s is refused", (_, text, code) => {
  expect(() => load(text)).toThrow(expect.objectContaining({ code }));
});

const shard = (index, count = 3, plan = "p") => ({
  file: `${index}.json`,
  run: { ...RUN, cases: [index], shard: { index, count, plan } },
});

test("shards merge in their own order, into a whole run", () => {
  expect(mergeShards(kind, [shard(3), shard(1), shard(2)])).toEqual({ ...RUN, cases: [1, 2, 3] });
});

test.each([
  [/lacks 1 shard: 2\/3/, [shard(1), shard(3)]],
  [/lacks 2 shards: 1\/3, 3\/3/, [shard(2)]],
  [/shard 1\/3, and so is 1.json/, [shard(1), shard(1), shard(2), shard(3)]],
  [/different runs/, [shard(1), shard(2, 3, "other"), shard(3)]],
  [/different runs/, [shard(1, 2), shard(2, 3)]],
  [/use --baseline/, [shard(1), { file: "whole.json", run: RUN }]],
])("a merge is refused with %s", (message, files) => {
  expect(() => mergeShards(kind, files)).toThrow(message);
});
