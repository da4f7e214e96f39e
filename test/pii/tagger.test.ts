import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Network } from "../../src/detect/pii/tagger/network.js";
import { tag } from "../../src/detect/pii/tagger/tagger.js";
import { tokensOf } from "../../src/detect/pii/tagger/tokens.js";

const weights = readFileSync(new URL("../../src/detect/pii/tagger/weights.bin", import.meta.url));

test("what was read earlier doesn't change a text's result", () => {
  const tokens = [...tokensOf("Mira Holt, of Duluth-Superior.")];
  const used = new Network(weights);
  used.read([...tokensOf("(Nira(Kolt / .Guluth  Lira  Iolt .")]);
  expect(used.read(tokens)).toEqual(new Network(weights).read(tokens));
});

test("a name is found wherever it falls among the windows of a long text", () => {
  for (let words = 200; words < 250; words++) {
    const text = `${"and ".repeat(words)}we spoke with Robert Brown about it ${"and ".repeat(40)}`;
    expect(tag(text).map(({ start, end }) => text.slice(start, end))).toEqual(["Robert Brown"]);
  }
});

test("weights that are cut short are refused", () => {
  expect(() => new Network(weights.subarray(0, -1))).toThrow(/damaged/);
});
