import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.js";
import { pages, read, tokensOf } from "./manual.js";

/** As GitHub names them. A repeated heading's numbered anchor is left out: it moves when a section is added. */
const anchorsOf = (markdown) =>
  tokensOf(markdown, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

function brokenLinks(page, markdown) {
  return tokensOf(markdown, "link", "image")
    .map(({ href }) => href)
    .filter((href) => {
      if (URL.canParse(href)) return false;
      const [path, anchor] = href.split("#").map(decodeURIComponent);
      const target = join(dirname(page), path);
      if (!existsSync(join(ROOT, target))) return true;
      return anchor !== undefined && !anchorsOf(path ? read(target) : markdown).includes(anchor);
    });
}

test.each(pages)("the relative links and anchors of %s lead somewhere", (page) => {
  expect(brokenLinks(page, read(page))).toEqual([]);
});

test("README.md links to every page", () => {
  const linked = tokensOf(read("README.md"), "link").map(({ href }) => href.split("#")[0]);
  expect(pages.slice(1).filter((page) => !linked.includes(page))).toEqual([]);
});

test("the check can fail, and ignores code and outside links", () => {
  const markdown = [
    "# The `rig.yaml` file",
    "[a](#the-rigyaml-file) [b](eval.md#datasets) [c](../sims) [d](https://example.org/x) `[e](code.md)`",
    "| table |\n|---|\n| [f](gone.md) |",
    "[g](#gone) [h](eval.md#gone) ![i](gone.png)",
  ].join("\n\n");
  expect(brokenLinks("docs/page.md", markdown)).toEqual(["gone.md", "#gone", "eval.md#gone", "gone.png"]);
});
