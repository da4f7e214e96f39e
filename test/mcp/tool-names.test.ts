import fc from "fast-check";
import { expect, test } from "vitest";
import { distinctNames } from "../../src/mcp/server-tools.js";

const offers = (...pairs) => pairs.map((pair) => ({ server: pair.split(" ")[0], tool: pair.split(" ")[1] }));

test("a shared name goes to neither server", () => {
  const names = distinctNames(offers("a search", "b search", "b fetch", "b read_file"), ["read_file"]);
  expect(names).toEqual(["a__search", "b__search", "fetch", "b__read_file"]);
});

test("a server cannot pose as another", () => {
  expect(distinctNames(offers("b a__search", "b search", "a search"), [])).toEqual([
    "b__a__search",
    "b__search",
    "a__search",
  ]);
});

test("names are always distinct and plain", () => {
  const name = fc.string({
    unit: fc.constantFrom("a", "_", "__", " ", "\u001b", "2", "x".repeat(40)),
    minLength: 1,
    maxLength: 3,
  });
  fc.assert(
    fc.property(fc.array(fc.record({ server: name, tool: name })), (offered) => {
      const names = distinctNames(offered, ["a"]);
      expect(new Set([...names, "a"]).size).toBe(offered.length + 1);
      for (const each of names) expect(each).toMatch(/^[\w.-]+$/);
    }),
    { seed: 7 },
  );
});
