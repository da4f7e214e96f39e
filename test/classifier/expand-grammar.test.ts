import { expect, test } from "vitest";
import { expandGrammar } from "../../tools/train/expand-grammar.js";
import { tempFolder } from "../support/cli.js";

test("draws each distinct example of a family once", () => {
  const folder = tempFolder({ "a.txt": "@pet\ncat\ndog\n\n@tool-benign/pets 200\n^$pet{s|{ A¦B|}}.\n" });
  const texts = expandGrammar(folder).map(({ text }) => text);
  expect(texts.sort()).toEqual(["Cat A|B.", "Cat.", "Cats.", "Dog A|B.", "Dog.", "Dogs."]);
});

test("names a rule that is missing or defined twice", () => {
  expect(() => expandGrammar(tempFolder({ "a.txt": "@x 1\n$gone" }))).toThrow("@gone");
  expect(() => expandGrammar(tempFolder({ "a.txt": "@x\na", "b.txt": "@x\nb" }))).toThrow("defined twice");
});
