import { readFileSync } from "node:fs";

/** Documents under `=== name` lines, with «identifiers» and ‹what must stay› marked in place. */
export function readMarked(file: string | URL) {
  return readFileSync(file, "utf8")
    .split(/^=== /m)
    .slice(1)
    .map((section) => {
      const [, name = "", marked = ""] = /^(.*)\n([\s\S]*)\n$/.exec(section) ?? [];
      const found = { "«": [], "‹": [] };
      let text = "";
      for (const [, plain, mark, value = ""] of marked.matchAll(/([^«‹]*)(?:([«‹])([^»›]*)[»›])?/g)) {
        text += plain;
        found[mark]?.push({ start: text.length, end: text.length + value.length, value });
        text += value;
      }
      return { name, text, spans: found["«"], keep: found["‹"] };
    });
}
