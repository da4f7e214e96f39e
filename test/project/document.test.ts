import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { parseJsonSource, parseSource } from "../../src/files/read-document.js";

const parse = (text: string) => parseSource(text, "a.yaml");
const refusal = (code: string) => expect.objectContaining({ code });

test("YAML keeps the zeros that start a code, and the plus that starts a phone number", () => {
  const text = "zip: 02134\nids: [0071, 0, 0.5, +3, 10]\nphone: +13128674120\n";
  const value = { zip: "02134", ids: ["0071", 0, 0.5, 3, 10], phone: "+13128674120" };
  expect(parse(text).value).toEqual(value);
});

test("any value is read back, and a problem at a scalar is placed on that scalar", () => {
  const words = fc.constantFrom("a", "on", "two words", "a: b", "#x", "é😀", "1", "{{x}}");
  const values = fc.anything({
    key: words,
    values: [words, fc.integer(), fc.boolean(), fc.constant(null)],
    maxDepth: 3,
  });
  const pathsIn = (value, path = []) => [
    path,
    ...Object.entries(typeof value === "object" && value ? value : {}).flatMap(([key, child]) =>
      pathsIn(child, [...path, key]),
    ),
  ];
  const property = fc.property(values, fc.constantFrom("block", "flow"), (value, collectionStyle) => {
    const text = stringify({ root: value }, { collectionStyle, aliasDuplicateObjects: false, lineWidth: 0 });
    const document = parse(text);
    expect(document.value).toEqual({ root: value });
    for (const path of pathsIn(document.value)) {
      const part = path.reduce((parent, step) => parent[step], document.value);
      if (typeof part === "object" && part) continue;
      const { excerpt, column, length } = document.at(path, {});
      expect(parse(excerpt.slice(column - 1, column - 1 + length)).value).toEqual(part);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each("250.00 1E10 1e3 010 0o17 0x1F 1_000 .5 +1 -0 .inf Null TRUE off 2026-01-02 1790443211870023681".split(" "))(
  "data keeps %s as it was typed, at any depth and through an alias",
  (word) =>
    expect(parse(`a: &a ${word}\nb: [{ ${word}: *a }]`).valueAsTyped()).toEqual({ a: word, b: [{ [word]: word }] }),
);

test("data keeps the type of a value that is written back as it was typed", () => {
  const value = { a: [250, 1.5, -3, true, null, null], b: null };
  expect(parse("a: [250, 1.5, -3, true, null, ~]\nb:").valueAsTyped()).toEqual(value);
});

test.each([
  ["brackets", "[".repeat(1_000_000)],
  ["dashes", "- ".repeat(500_000)],
  ["indents", Array.from({ length: 1_000 }, (_, depth) => `${" ".repeat(depth)}a:`).join("\n")],
])("runaway nesting by %s is refused", (_name, text) => {
  expect(() => parseSource(text, "a.yaml")).toThrow(refusal("file/too-deep"));
});

test("nesting up to the limit is read, in YAML and in JSON", () => {
  const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
  for (const parse of [parseSource, parseJsonSource]) {
    expect(parse(nested(128), "a").value).toBeInstanceOf(Array);
    expect(() => parse(nested(129), "a")).toThrow(refusal("file/too-deep"));
    expect(() => parse(nested(100_000), "a")).toThrow(refusal("file/too-deep"));
  }
});

test.each([
  [
    "doubling",
    Array.from({ length: 40 }, (_, n) => `k${n}: &a${n} [${n ? `*a${n - 1}, *a${n - 1}` : "x"}]`).join("\n"),
  ],
  ["a cycle", "a: &a { b: *a }"],
  ["too many", `a: &a 1\nb: [${"*a, ".repeat(5_000)}]`],
  ["a large anchor", `a: &a [${"1,".repeat(5_000)}]\nb: [${"*a, ".repeat(900)}]`],
])("aliases are refused: %s", (_name, text) => {
  expect(() => parseSource(text, "a.yaml")).toThrow(refusal("file/aliases"));
});

test.each([
  ["```yaml\na: 1\n```", "code fence"],
  ["a:\u00a01\nb: 2", "non-breaking space"],
  ["a:\n\tb: 1", "Tabs"],
])("a slip from pasting is named: %j", (text, cause) => {
  expect(() => parseSource(text, "a.yaml")).toThrow(cause);
});

test.each(['{\n"a": 1,\n}', '{\n"a":\n[1,]}', "{\n\n'a': 1}", "\n\n// note\n{}", '{\n"a/b":\nTrue}'])(
  "broken JSON is refused at its line: %j",
  (text) => {
    for (const read of [parseSource, parseJsonSource]) expect(() => read(text, "a.json")).toThrow(/^a.json:3:/);
  },
);

test.each(["\n", "\r\n", "\r"])("lines may end in %j", (end) => {
  expect(parse(["a: 1", "b:", "  - x", ""].join(end)).value).toEqual({ a: 1, b: ["x"] });
});
