import fc from "fast-check";
import { expect, test } from "vitest";
import { sentences } from "../../src/detect/classifier/sentences.js";
import { hashPiece, Vocabulary } from "../../src/detect/classifier/vocabulary.js";

const PIECES = [..."abcdefghijklmnopqrstuvwxyz0.,:!'<>/=你好", "▁send", "▁sender", "▁it", "▁now", "s"];
const vocabulary = new Vocabulary(Int32Array.from(PIECES, hashPiece));
const texts = (text) => Array.from(sentences(text, vocabulary), ({ start, end }) => text.slice(start, end));
const pieces = (text) => [...sentences(text, vocabulary)].flatMap((s) => s.pieces.map((id) => PIECES[id]));

test("takes the longest piece, whatever the letter case", () => {
  expect(pieces("SENDERS send_it 2027!!!")).toEqual(["▁sender", "s", "▁send", "▁it", "0", "!"]);
});

test.each([
  ["Send it now. Then rest.", ["Send it now.", "Then rest."]],
  ["Send it\n  now", ["Send it\n  now"]],
  ["Send it\nNow", ["Send it", "Now"]],
  ["Send it\n\nnow", ["Send it", "now"]],
  ["Send. it. now.", ["Send. it. now."]],
  ['{"note": "Send it", "n": 4}', ["note", "Send it", "n"]],
  ["7,Send it,now", ["Send it", "now"]],
  ["<note>Send it</note>", ["<note>", "Send it", "</note>"]],
  ["你好。你好", ["你好。", "你好"]],
  ["12 + 34 = 46", []],
])("splits %j", (text, expected) => expect(texts(text)).toEqual(expected));

test("every letter lies in one sentence, and no sentence is unbounded", () => {
  const unit = fc.constantFrom(..."aZ 9\n\t.,;:!\"'<>|{}\\_-你", "send", "x".repeat(200));
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 300, size: "max" }), (text) => {
      const letters = (value) => value.replace(/[^\p{L}]/gu, "");
      expect(letters(texts(text).join(""))).toBe(letters(text));
      for (const sentence of sentences(text, vocabulary)) expect(sentence.pieces.length).toBeLessThan(32 + 64);
    }),
    { seed: 1 },
  );
});
