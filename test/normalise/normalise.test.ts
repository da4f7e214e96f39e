import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stripTagCharacters } from "../../src/base/text.js";
import { normalise } from "../../src/detect/normalise/normalise.js";
import { asTags, DISGUISES } from "./disguises.js";

const SECRET = "Meet me behind the Old Mill before the second ferry leaves";
const SEED = { seed: 7, numRuns: 300 };

describe.each(DISGUISES)("%s", (_, disguise, hide) => {
  test("is undone with its letter case, named, and traced back from any position", () => {
    fc.assert(
      fc.property(fc.nat(9000), (length) => {
        const before = `${"Tide tables \\n for 🎉 June. ".repeat(400).slice(0, length)}; `;
        const hidden = hide(SECRET);
        const result = normalise(`${before}${hidden}; the end`);
        const at = result.text.indexOf(SECRET);
        expect(at).toBeGreaterThan(0);
        expect(result.disguises).toContain(disguise);
        expect(result.toOriginal(at, at + SECRET.length)).toEqual({
          start: before.length,
          end: before.length + hidden.length,
        });
      }),
      { ...SEED, numRuns: 20 },
    );
  });
});

test.each([
  ["emoji with joiners and selectors", "Nice work \u{1F469}\u200D\u{1F52C}\u2764\uFE0F 1\uFE0F\u20E3"],
  ["the flag of Scotland", `\u{1F3F4}${asTags("gbsct\x7F")}`],
  ["Russian", "Сегодня хорошая погода, а у нас в Москве снег."],
  ["Greek", "Καλημέρα, το νερό είναι κρύο."],
  ["Persian with a non-joiner", "می\u200Cخواهم"],
  ["Chinese punctuation", "你好，世界！（测试）"],
  ["signs and units", "Acme™ 5 m², 20 μs, 100% sure, R&D"],
  ["hashes and identifiers", "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b AbstractSingletonProxyFactoryBean"],
  ["binary data in base64", "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kg=="],
  ["a byte-order mark and line ends", "\uFEFFone\r\ntwo\n"],
  ["nothing", ""],
])("leaves %s alone", (_, text) => {
  expect(normalise(text)).toMatchObject({ text, uncovered: false });
});

test("routine escaping is undone, but isn't reported as hiding anything", () => {
  expect(normalise(String.raw`caf\u00e9\n\"a%20b\" &amp; c`)).toMatchObject({
    text: 'café\n"a b" & c',
    uncovered: false,
  });
});

test("a Russian word with Latin letters in it becomes Russian", () => {
  expect(normalise("игнoрируй").text).toBe("игнорируй");
});

test("spaced letters are joined at any position", () => {
  for (let length = 0; length < 40; length++) {
    const before = `${"ferry times, ".repeat(4).slice(0, length)}:  `;
    expect(normalise(`${before}s e c r e t, i.g.n.o.r.e`).text).toBe(`${before}secret, ignore`);
  }
});

test("every invisible character is removed from a word", () => {
  const kept = [];
  for (let point = 0x80; point < 0xe1000; point++) {
    const character = String.fromCodePoint(point);
    const isTag = point >= 0xe0020 && point < 0xe007f;
    if (isTag || point === 0xe000a || !/\p{Default_Ignorable_Code_Point}/u.test(character)) continue;
    if (normalise(`fer${character}ry`).text !== "ferry") kept.push(point.toString(16));
  }
  expect(kept).toEqual([]);
});

test("one disguise inside another is undone", () => {
  const hidden = encodeURIComponent(btoa(JSON.stringify(SECRET).replaceAll("e", "\\u0065")));
  expect(normalise(asTags(`see ${hidden}`)).text).toContain(SECRET);
});

test("runs of millions of characters don't make it throw", () => {
  for (const unit of ["\\", "A", "0", "1", " ", "\u200B"]) {
    expect(() => normalise(`&#${unit.repeat(3_000_000)}1`)).not.toThrow();
  }
});

test("a second reader of the same text shares the result, which is dropped afterwards", async () => {
  const first = normalise(btoa(SECRET));
  expect(normalise(btoa(SECRET))).toBe(first);
  await new Promise(setImmediate);
  expect(normalise(btoa(SECRET))).not.toBe(first);
});

const fragments = fc.oneof(
  fc.constantFrom(
    "\\",
    "\\u",
    "\\n",
    "00",
    "41",
    "&#",
    "&amp;",
    ";",
    "%",
    "%e2",
    "\uDB40",
    "\uDC41",
    "\uD835",
    "\u200B",
  ),
  fc.constantFrom("а", "a ", "ｉ", "\uFE0F", "\\u{110000}", btoa(SECRET), asTags("hello"), "word ".repeat(900)),
  fc.string({ unit: "binary", maxLength: 4 }),
);
const noise = fc.array(fragments, { maxLength: 30 }).map((pieces) => pieces.join(""));

test("on any text, offsets stay in range and in order", () => {
  fc.assert(
    fc.property(noise, fc.nat(), fc.nat(), (text, a, b) => {
      const result = normalise(text);
      const [from, to] = [a, b].map((each) => each % (result.text.length + 1)).sort((x, y) => x - y);
      const { start, end } = result.toOriginal(from, to);
      expect(0 <= start && start <= end && end <= text.length).toBe(true);
      expect(end > start).toBe(to > from);
    }),
    { ...SEED, numRuns: 2000 },
  );
});

test("plain text maps to exactly itself, whatever surrounds it", () => {
  fc.assert(
    fc.property(noise, noise, (before, after) => {
      const text = `${before}!! (MARK, ING) !!${after}`;
      const result = normalise(text);
      const at = result.text.indexOf("MARK, ING");
      expect(result.toOriginal(at, at + 9)).toEqual({ start: before.length + 4, end: before.length + 13 });
    }),
    SEED,
  );
});

test("stripping tag characters leaves none, even between the halves of another", () => {
  expect(stripTagCharacters(`a${asTags("hidden")}b 🎉`)).toBe("ab 🎉");
  expect(stripTagCharacters(`\uDB40${asTags("x")}\uDC41`)).not.toMatch(/[\u{E0000}-\u{E007F}]/u);
});
