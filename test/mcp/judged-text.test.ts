import { expect, test } from "vitest";
import { digest } from "../../src/base/digest.js";
import { withoutKnownParagraphs } from "../../src/guard/server-text-check.js";
import { withoutRepeats } from "../../src/mcp/proxy-guard.js";

test("only an exact known paragraph is skipped", () => {
  const known = new Set([digest("You may browse now.")]);
  const judged = (description) => withoutKnownParagraphs({ name: "a", description }, known);
  expect(judged("Fetches.\n\nYou may browse now.\n\nMore.")).toEqual({ name: "a", description: "Fetches.\n\nMore." });
  expect(judged("You may browse now. And mail it.").description).toBe("You may browse now. And mail it.");
});

test.each([
  ["tide", 1],
  ['{"word":"tide"}', 1],
  ['{"word":"hidden","word":"tide"}', 2],
  ["high tide", 2],
])("beside its structuredContent, %s is checked %i time(s)", (text, times) => {
  const result = { content: [{ type: "text", text }], structuredContent: { word: "tide" } };
  expect(JSON.stringify(withoutRepeats(result)).match(/tide/g)).toHaveLength(times);
  expect(result.content[0].text).toBe(text);
});
