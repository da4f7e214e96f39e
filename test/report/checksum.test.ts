import fc from "fast-check";
import { expect, test } from "vitest";
import { digest } from "../../src/base/digest.js";
import { computeChecksum } from "../../src/report/saved-run.js";

test("a checksum made piece by piece is that of the whole JSON, as stored runs have it", () => {
  const value = fc.jsonValue({ stringUnit: "binary" });
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.option(value, { nil: undefined })), value, (fields, row) => {
      const run = { ...fields, results: [{ runs: Array(300).fill({ row, text: "é😀".repeat(40) }) }, undefined] };
      expect(computeChecksum(run)).toBe(digest(JSON.stringify(run)));
    }),
    { seed: 13, numRuns: 50 },
  );
});
