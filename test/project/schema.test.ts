import fc from "fast-check";
import { expect, test } from "vitest";
import { checkSchema } from "../../src/project/check-schema.js";
import { compileOutputSchema } from "../../src/project/output-schema.js";

const DRAFT_07 = "http://json-schema.org/draft-07/schema#";
const errorsOf = (schema: unknown) =>
  checkSchema(schema, (_path, problem) => ({ ...problem, file: "", line: 1 })).filter(
    ({ severity }) => severity === "error",
  );

test.each([
  [{ prefixItems: [{ type: "number" }] }, [1], ["a"]],
  [{ $schema: DRAFT_07, items: [{ type: "number" }] }, [1], ["a"]],
  [{ type: "string", format: "date" }, "2026-02-28", "2026-02-30"],
  [{ type: "number", $async: true }, 1, "a"],
  [{ required: ["constructor"] }, { constructor: 1 }, {}],
  [{ $id: "https://example.org/same", type: "number" }, 1, "a"],
  [{ $id: "https://example.org/same", type: "string", format: "our-own" }, "a", 1],
])("%j tells a good answer from a bad one", (schema, good, bad) => {
  expect(errorsOf(schema)).toEqual([]);
  expect(compileOutputSchema(schema)(good)).toEqual([]);
  expect(compileOutputSchema(schema)(bad)).toHaveLength(1);
});

test("failures quote neither the answer's keys nor its values", () => {
  const check = compileOutputSchema({
    properties: { a: { additionalProperties: false } },
    additionalProperties: { type: "number" },
  });
  const failures = check({ "Mira Holt": "536-22-8145", a: { Mira: 1 } });
  expect(failures).toHaveLength(2);
  expect(failures.join()).not.toMatch(/Mira|536/);
});

test("an answer nested past the stack fails the check", () => {
  const deep = JSON.parse("[".repeat(200_000) + "]".repeat(200_000));
  expect(compileOutputSchema({ items: { $ref: "#" } })(deep)).toHaveLength(1);
});

test("a schema that passes the check always compiles, although most are not compiled by it", () => {
  const { schema } = fc.letrec((tie) => {
    const child = fc.oneof({ maxDepth: 2 }, fc.boolean(), tie("schema"));
    const map = fc.dictionary(fc.constantFrom("a", "b", "("), child, { maxKeys: 2, noNullPrototype: true });
    const keyword = (name: string, values: fc.Arbitrary<unknown>) => values.map((value) => [name, value]);
    const entry = fc.oneof(
      keyword("type", fc.constantFrom("object", "text", ["string", "null"])),
      keyword("enum", fc.constantFrom([], [1])),
      keyword("pattern", fc.constantFrom("a", "\\-")),
      keyword("$ref", fc.constantFrom("#/$defs/a", "#/definitions/a", "#/$defs/b", "#", "other.json")),
      keyword("$id", fc.constantFrom("https://example.org/a", "#a")),
      keyword("nullable", fc.boolean()),
      keyword("id", fc.constant("a")),
      keyword("anyOf", fc.array(child, { maxLength: 2 })),
      ...["items", "not", "if", "then"].map((name) => keyword(name, child)),
      ...["properties", "patternProperties", "$defs", "definitions"].map((name) => keyword(name, map)),
    );
    return { schema: fc.array(entry, { maxLength: 3 }).map(Object.fromEntries) };
  });
  const property = fc.property(schema, fc.constantFrom({}, { $schema: DRAFT_07 }), (rules, dialect) => {
    const whole = { ...dialect, ...rules };
    if (errorsOf(whole).length === 0) expect(compileOutputSchema(whole)).toBeTypeOf("function");
  });
  fc.assert(property, { seed: 1, numRuns: 600 });
});
