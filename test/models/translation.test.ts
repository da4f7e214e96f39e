import { Ajv } from "ajv";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { reduceSchema } from "../../src/models/reduce-schema.js";
import { stripThinking } from "../../src/models/thinking.js";
import { toWireNames } from "../../src/models/wire-tools.js";
import { ANTHROPIC } from "../support/mock-provider-anthropic.js";
import { ask } from "./requests.js";

const SEEDED = { seed: 7 };

test("any set of tool names becomes a set of valid names that lead back", () => {
  const name = fc.string({ unit: fc.constantFrom("a", ".", "_", "/", "é", "x".repeat(30)), maxLength: 5 });
  fc.assert(
    fc.property(fc.uniqueArray(name), (names) => {
      const { request, realNames } = toWireNames(ask("", { tools: names.map((name) => ({ name, inputSchema: {} })) }));
      const sent = request.tools.map((tool) => tool.name);
      for (const wire of sent) expect(wire).toMatch(/^[\w-]{1,64}$/);
      expect(sent.map((wire) => realNames.get(wire) ?? wire)).toEqual(names);
    }),
    SEEDED,
  );
});

describe("thinking", () => {
  test.each([
    ["\n<think>yes</think>\n\nno", "no"],
    ["<thinking>a</thinking><think>b</think>no", "no"],
    ["It may be yes.\n</think>\n\nno", "no"],
    ["It may be yes.</think>no", "no"],
    ['I will write {"a": 1}.</think>\n{"a": 2}', '{"a": 2}'],
    ["<think>a</think><think>no", undefined],
    ["An example:\n<think>\na\n</think>\nb", "An example:\n<think>\na\n</think>\nb"],
    [" no\n", " no\n"],
  ])("%j leaves %j", (text, answer) => {
    expect(stripThinking(text)).toBe(answer);
  });

  test("tags quoted in a JSON answer never change it", () => {
    const excerpt = fc.string({ unit: fc.constantFrom("<think>", "</think>", "\n", '{"injection":false}') });
    fc.assert(
      fc.property(excerpt, fc.constantFrom("", "<think>hm</think>"), (excerpt, thinking) => {
        const answer = JSON.stringify({ injection: true, excerpt }, null, 1);
        expect(stripThinking(thinking + answer)).toBe(answer);
      }),
      SEEDED,
    );
  });
});

describe("schema reduction", () => {
  const leaves = [
    [{ type: "string", minLength: 1, pattern: "^(?=a)" }, "a"],
    [{ type: "integer", minimum: 1, "x-unit": "kg" }, 2],
    [{ type: ["string", "null"] }, null],
    [{ enum: ["a", 1, null] }, 1],
    [{ const: false }, false],
    [{ $ref: "#/definitions/code", description: "A code." }, "abc"],
  ];
  /** A schema beside a value that it accepts. */
  const { example } = fc.letrec((tie) => ({
    example: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...leaves),
      tie("example").map(([items, value]) => [{ type: ["array", "null"], items, minItems: 2 }, [value, value]]),
      tie("example").map(([schema, value]) => [{ oneOf: [schema, { type: "string", const: "other" }] }, value]),
      tie("example").map(([schema, value]) => [{ allOf: [schema] }, value]),
      tie("example").map(([schema, value]) => [
        { type: "object", properties: { type: schema, b: schema } },
        { type: value },
      ]),
    ),
  }));

  test("the vendor accepts a reduced schema, and it accepts what the original does", () => {
    const ajv = new Ajv({ strict: false });
    fc.assert(
      fc.property(example, ([inner, value]) => {
        const definitions = { code: { type: "string", maxLength: 3 } };
        const original = { type: "object", properties: { value: inner }, required: ["value"], definitions };
        const { schema } = reduceSchema(original);
        const body = { max_tokens: 1, messages: [{ role: "user", content: "hi" }] };
        const objection = (schema) =>
          ANTHROPIC.problem({ body, headers: { "anthropic-version": "1" }, tools: [], schema });
        expect(objection(original)).toMatch(/output_config/);
        expect(objection(schema)).toBeUndefined();
        expect([ajv.validate(original, { value }), ajv.validate(schema, { value })]).toEqual([true, true]);
      }),
      SEEDED,
    );
  });

  const doubling = Object.fromEntries(
    Array.from({ length: 11 }, (_, n) => {
      const next = n < 10 ? { $ref: `#/$defs/d${n + 1}` } : { type: "string" };
      return [`d${n}`, { type: "object", properties: { a: next, b: next } }];
    }),
  );
  test.each([
    ["a free-form object", { type: "object", properties: { data: { type: "object" } } }],
    ["a map", { type: "object", properties: { a: { type: "string" } }, additionalProperties: { type: "number" } }],
    ["any value", { type: "object", properties: { data: {} } }],
    ["a required property with no schema", { type: "object", properties: { a: { type: "string" } }, required: ["b"] }],
    ["recursion", { $ref: "#/$defs/a", $defs: { a: { type: "array", items: { $ref: "#/$defs/a" } } } }],
    ["references that multiply", { $ref: "#/$defs/d0", $defs: doubling }],
  ])("%s isn't reduced", (_, schema) => {
    expect(reduceSchema(schema)).toBeUndefined();
  });
});
