import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { ROOT } from "../support/cli.js";

export const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
export const read = (page) => readFileSync(join(ROOT, page), "utf8");

export function tokensOf(markdown, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(markdown), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** A page's code blocks. Each comes with the files that it, and the blocks above it, name with `file=PATH`. */
export function samplesIn(markdown) {
  let files = {};
  return tokensOf(markdown, "code").map(({ lang = "", text }) => {
    const [language, ...marks] = lang.split(/\s+/);
    const file = marks.find((mark) => mark.startsWith("file="))?.slice("file=".length);
    if (file) files = { ...files, [file]: `${text}\n` };
    return { language, text, files, isFragment: marks.includes("fragment") };
  });
}
