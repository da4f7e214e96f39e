import fc from "fast-check";
import { expect, test } from "vitest";
import { activeParts, parseTemplate, variableText } from "../../src/project/template.js";

const parse = (text: string) => parseTemplate(text, new Set(["a", "b"]));
const render = (text: string, input = {}, capabilities = []) =>
  activeParts(parse(text).template, capabilities)
    .map((part) => (part.kind === "literal" ? part.text : variableText(input, part.name)))
    .join("");
const pieces = [
  "{{",
  "}}",
  "{",
  "a",
  "b",
  " ",
  "\n",
  "#if ",
  "capability.json_mode",
  "/if",
  "{{a}}",
  "{{b}}",
  "$&",
  "{{/if}}",
];
const braces = fc.array(fc.constantFrom(...pieces)).map((list) => list.join(""));

test("a value is never read as a template", () => {
  const property = fc.property(braces, braces, (a, b) => render("<{{a}}|{{ b }}>", { a, b }) === `<${a}|${b}>`);
  fc.assert(property, { seed: 1 });
});

test("parsing loses no text", () => {
  const property = fc.property(braces, (text) => {
    fc.pre(parse(text).problems.length === 0 && !/#|\{ | \}/.test(text));
    expect(render(text, { a: "{{a}}", b: "{{b}}" })).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("braces that form no tag stay as they are", () => {
  const text = 'Answer like {"a":{"b":1}}, {{"x": 1}} or {{7*7}}.';
  expect(parse(text).problems).toEqual([]);
  expect(render(text)).toBe(text);
});

test("blocks follow the candidate's capabilities, and a skipped block needs no value", () => {
  const text = "{{#if capability.json_mode}}{{a}}{{/if}}{{#unless capability.json_mode}}plain{{/unless}}";
  expect([render(text, { a: [1] }, ["json_mode"]), render(text)]).toEqual(["[1]", "plain"]);
});

test.each([
  "{{#if capability.json_mode}}",
  "{{/if}}",
  "{{#if capability.json_mode}}{{/unless}}",
  "{{#if capability.json_mode}}{{#if capability.tier_flex}}{{/if}}{{/if}}",
  "{{#if capability.json_mode}}{{else}}{{/if}}",
  "{{#each a}}{{/each}}",
  "{{> header}}",
])("%s is one error", (text) => {
  expect(parse(text).problems).toMatchObject([{ problem: { code: "prompt/bad-block" } }]);
});

test("a missing, inherited or unserialisable value is an error that quotes nothing", () => {
  const cycle = { "Mira Holt": {} };
  cycle["Mira Holt"] = cycle;
  expect(() => render("{{a}}", Object.create({ a: 1 }))).toThrow("has no `a`");
  for (const a of [cycle, Buffer.from("x"), () => 1, new Error("x"), { file: Buffer.from("x") }, [new Map([[1, 2]])]])
    expect(() => render("{{a}}", { a })).toThrow(/^The input's `a` must be text or a JSON value.$/);
});

test("a value that says how to write it as JSON is written so", () => {
  expect(render("{{a}}", { a: [new Date(0), new URL("https://example.org")] })).toBe(
    '["1970-01-01T00:00:00.000Z","https://example.org/"]',
  );
});
