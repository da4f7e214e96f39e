import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { parsePlainYaml } from "../../src/files/parse-plain-yaml.js";
import { parseYaml } from "../../src/files/parse-yaml.js";
import { findSpan, placeInText } from "../../src/files/positions.js";
import { parseJsonSource, parseSource } from "../../src/files/read-document.js";

const parseFully = (text: string) => parseYaml(text, placeInText(text, "a.yaml"));
const refusal = (code: string) => expect.objectContaining({ code });

test("both YAML paths keep the zeros that start a code, and the plus that starts a phone number", () => {
  const text = "zip: 02134\nids: [0071, 0, 0.5, +3, 10]\nphone: +13128674120\n";
  const value = { zip: "02134", ids: ["0071", 0, 0.5, 3, 10], phone: "+13128674120" };
  expect([parsePlainYaml(text).value, parseFully(text).value]).toEqual([value, value]);
});

test("both YAML paths read the same values, and start them at the same places", () => {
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
    const [quick, full] = [parsePlainYaml(text), parseFully(text)];
    fc.pre(quick !== undefined);
    expect(quick.value).toEqual(full.value);
    for (const path of pathsIn(full.value)) {
      for (const part of ["key", "value"] as const) {
        expect(findSpan(quick.outline(), path, part)).toEqual(findSpan(full.outline(), path, part));
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  "off",
  "yes",
  "010",
  "0o17",
  "0x1F",
  "1_000",
  "1e3",
  ".5",
  "+1",
  "~",
  "Null",
  "TRUE",
  "2026-01-02",
  "1:30",
  ".inf",
])("both YAML paths read %s alike", (word) =>
  expect(parsePlainYaml(`a: ${word}`)?.value).toEqual(parseFully(`a: ${word}`).value),
);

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
    expect(() => parseJsonSource(text, "a.json")).toThrow(/^a.json:3:/);
  },
);
