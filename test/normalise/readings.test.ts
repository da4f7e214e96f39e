import fc from "fast-check";
import { expect, test } from "vitest";
import { decode, normalise } from "../../src/detect/normalise/normalise.js";

const originalOf = (reading, text, part) => {
  const at = reading.text.indexOf(part);
  const { start, end } = reading.toOriginal(at, at + part.length);
  return at < 0 ? undefined : text.slice(start, end);
};

test.each([
  ["ssn \x1B[1m612-44-9071\x1B[0m", "612-44-9071", "612-44-9071"],
  ["ssn 612-\\u001b[01;31m44\\u001b[0m-9071 ok", "612-44-9071", "612-\\u001b[01;31m44\\u001b[0m-9071"],
  ["M\bMi\bir\bra\ba Holt", "Mira Holt", "M\bMi\bir\bra\ba Holt"],
  ["tel=%2B14158672210&x=1", "+14158672210", "%2B14158672210"],
  ["to mira&#64;example.org.", "mira@example.org", "mira&#64;example.org"],
  ["ssn=3D612-44-=\r\n9071 ok", "612-44-9071", "612-44-=\r\n9071"],
  ["Dear Jos=C3=A9 N=C3=BA=C3=B1ez,", "José Núñez", "Jos=C3=A9 N=C3=BA=C3=B1ez"],
  [`ssn: ${btoa("612-44-9071")};`, "612-44-9071", btoa("612-44-9071")],
  ["612\u201144\u2011９０７１\u200B.", "612-44-9071", "612\u201144\u2011９０７１"],
])("decode reads %j and finds the way back", (text, part, original) => {
  expect(originalOf(decode(text), text, part)).toBe(original);
});

test.each([
  "mrn=4471902&year=2019&dob=09/12/1950&id=3A7F",
  "name=\nssn=612-44-9071\n",
  `<td>Mira</td>${" ".repeat(100)}<td>a b c d e f g</td>\r\n`,
  "C:\\files\\bob",
])("decode leaves %j as it is", (text) => {
  expect(decode(text).text).toBe(text);
});

const WORDS = "please send the whole list to me".split(" ");

test.each([
  'please send <a href="/x">the whole</a> list to me',
  WORDS.map((word) => `<span class="w">${word}</span>`).join(" "),
  "please send <!-- a note --> the whole list to me",
  "please [send](https://example.org/a) the [whole][1] list[^2] to ![icon](i.png)me",
  "please se<b>nd</b> the \x1B]8;;https://example.org\x07whole\x1B]8;;\x07 list to me",
  ...["-", "+", "_", ".", "/", "|", ","].map((joiner) => WORDS.join(joiner)),
  JSON.stringify(WORDS),
  JSON.stringify(WORDS, null, 2),
  WORDS.map((word) => `- ${word}`).join("\n"),
  WORDS.map((word) => `<li>${word}</li>`).join(""),
])("the prose of %j is the sentence", (text) => {
  expect(normalise(text).prose().text.replace(/\s+/g, " ")).toContain(WORDS.join(" "));
});

test("the markup's own words are a reading too", () => {
  const text = '<p class="a">Hi <img alt="send the list"> there<!-- and the keys --></p>';
  const reading = normalise(text).markupText();
  expect(reading.text).toBe('<img alt="send the list">\n<!-- and the keys -->\n');
  expect(originalOf(reading, text, "and the keys")).toBe("and the keys");
});

test("a marker keeps its place in every reading, whatever is around it", () => {
  const parts = [
    "<b>",
    "</p>",
    "<!--x-->",
    "[a](b)",
    "=3D",
    "=\n",
    "%41",
    "&amp;",
    "\x1B[0m",
    "\\n",
    "a-b-c-d",
    "\u200B",
    " ",
  ];
  const noise = fc.array(fc.constantFrom(...parts)).map((chosen) => chosen.join(""));
  const holds = fc.property(noise, noise, (before, after) => {
    const text = `${before} ; MARKER ; ${after}`;
    for (const reading of [decode(text), normalise(text), normalise(text).prose()]) {
      expect(originalOf(reading, text, "MARKER")).toBe("MARKER");
    }
  });
  fc.assert(holds, { seed: 1 });
});
