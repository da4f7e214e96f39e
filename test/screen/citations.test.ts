import { expect, test } from "vitest";
import { allowCitations } from "../../src/screen/citations.js";
import { demoRoute, INJECTION, tryRoute } from "../support/route-project.js";

const PAGE = "https://example.org/q3";
const WIKI = "https://example.org/wiki/Tide_(sea)";
const sources = [PAGE, WIKI].map((url) => ({ url, shownUrl: url, title: "" }));

test.each([
  [`See ${PAGE}.`, PAGE],
  [`([report](${PAGE})), and more`, PAGE],
  [`[${PAGE}](${PAGE})`, PAGE],
  [`<${PAGE}>`, PAGE],
  [`**${PAGE}**`, PAGE],
  [`${PAGE}[1].`, PAGE],
  [`见${PAGE}。`, PAGE],
  ["HTTPS://EXAMPLE.org:443/q3#results", PAGE],
  [`(see ${WIKI})`, WIKI],
])("keeps the source in %s", (text, url) => {
  expect(allowCitations([text], sources)).toEqual({ citations: [{ url, title: "" }], dropped: 0 });
});

test.each([
  `${PAGE}/../steal`,
  `${PAGE}?data=secret`,
  `${PAGE}.example.net`,
  "https://example.org/q",
  "https://example.org@example.net/q3",
  "https://example.org.example.net/q3",
  "http://example.org/q3",
  `https://example.net/?next=${PAGE}`,
])("drops and counts %s, once", (link) => {
  expect(allowCitations([`Read ${link} now`, link], sources)).toEqual({ citations: [], dropped: 1 });
});

test("a link in a source's body, and a withheld source, cannot be cited", async () => {
  const route = demoRoute({ grounding: {}, schema: {}, screen: { mode: "enforce", on: { untrusted: "withhold" } } });
  const search = [
    { url: PAGE, title: "Q3", content: "More at https://example.net/body" },
    { url: WIKI, title: "Tide", content: INJECTION },
  ];
  const json = { links: [PAGE, "https://example.net/body", WIKI] };
  const { result } = await tryRoute(route, { input: { doc: "x" }, search }, { json });
  expect(result.citations).toEqual([{ url: PAGE, title: "Q3" }]);
  expect(result.meta.grounding).toEqual({ assembly: "legacy", sources: 1, citations_dropped: 2 });
  expect(result.meta.screen.citations_dropped).toBe(2);
});

test.each([
  ["safe-harbor@v1", "[URL_2]"],
  ["scrub@v1", "https://example.org/p?to=[EMAIL]"],
])("a source whose URL %s masks is cited by its placeholder", async (pack, shown) => {
  const route = demoRoute({ grounding: {}, mask: { mode: "mask" }, screen: { mode: "enforce", detectors: [pack] } });
  const url = "https://example.org/p?to=mira@example.org";
  const search = [PAGE, url].map((each) => ({ url: each, title: "T", content: "C" }));
  const { result, wire } = await tryRoute(route, { input: { doc: "x" }, search }, `As ${shown} says.`);
  expect(wire).toContain(shown);
  expect(wire).not.toContain("mira@");
  expect(result.citations).toEqual([{ url, title: "T" }]);
  expect(result.meta.grounding.citations_dropped).toBe(0);
});
