import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson, parseExactJson, stringifyJson, withRoundedIntegers } from "../../src/base/json.js";

test("a large id keeps its digits through parsing, cloning and writing", () => {
  const text = '{"id":1790443211870023681,"ids":[-9007199254740993,7],"note":"1790443211870023681"}';
  const value = parseExactJson(text);
  expect(value).toEqual({ id: 1790443211870023681n, ids: [-9007199254740993n, 7], note: "1790443211870023681" });
  expect(stringifyJson(structuredClone(value))).toBe(text);
  expect(canonicalJson(value)).toBe(text);
  expect(stringifyJson({ id: 1790443211870023681n }, null, 1)).toBe('{\n "id": 1790443211870023681\n}');
});

test.each([
  "9007199254740991",
  "0.12345678901234567890",
  "12345678901234567890.5",
  "12345678901234567890e2",
  "1e-12345678901234567890",
  '"a \\" 12345678901234567890 \\\\"',
  '{"12345678901234567890":true,"a":1,"a":2}',
])("%s reads as JSON.parse reads it", (text) => {
  expect(parseExactJson(text)).toEqual(JSON.parse(text));
});

test.each(["{12345678901234567890:1}", "012345678901234567890", '{"id":12345678901234567890'])(
  "%s is still not JSON",
  (text) => expect(parseExactJson(text)).toBeUndefined(),
);

test("a `__proto__` key stays a key, and depth is no danger", () => {
  const text = '{"__proto__":12345678901234567890}';
  expect(stringifyJson(parseExactJson(text))).toBe(text);
  expect(parseExactJson(`${"[".repeat(50_000)}12345678901234567890${"]".repeat(50_000)}`)).toBeInstanceOf(Array);
});

test("a validator gets numbers, and the value keeps its digits", () => {
  const value = { rows: [{ id: 1790443211870023681n }] };
  expect(withRoundedIntegers(value)).toEqual({ rows: [{ id: 1790443211870023700 }] });
  expect(value.rows[0].id).toBe(1790443211870023681n);
});

test("any value comes back as it was written", () => {
  const large = fc.bigInt({ min: 2n ** 53n, max: 2n ** 130n }).chain((n) => fc.constantFrom(n, -n, `"${n}\\`));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      large,
      fc.integer(),
      fc.string(),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(fc.string(), tie("value"), { maxKeys: 3, noNullPrototype: true }),
    ),
  }));
  fc.assert(
    fc.property(value, (given) => void expect(parseExactJson(stringifyJson(given))).toEqual(given)),
    { seed: 11 },
  );
});
