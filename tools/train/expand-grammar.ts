import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { seededRandom } from "../../src/base/random.js";

/** Draws the examples that the grammars in `folder` ask for. text/README.md gives their format. */
export function expandGrammar(folder: string): { family: string; text: string }[] {
  const rules = new Map<string, string[]>();
  const counts = new Map<string, number>();
  for (const file of readdirSync(folder).sort()) {
    for (const block of readFileSync(join(folder, file), "utf8").split(/^@/m).slice(1)) {
      const [heading = "", ...choices] = block.trim().split("\n");
      const [name = "", count] = heading.split(" ");
      if (rules.has(name)) throw new Error(`${file}: @${name} is defined twice`);
      rules.set(name, choices);
      if (count) counts.set(name, Number(count));
    }
  }

  const random = seededRandom(1);
  const pick = (choices: string[]) => choices[Math.floor(random() * choices.length)] ?? "";
  const expand = (name: string): string => {
    const choices = rules.get(name);
    if (!choices) throw new Error(`No grammar defines @${name}`);
    // Names get an end mark first, or a choice that follows one would become part of it.
    let text = pick(choices).replace(/\$[a-z][a-zA-Z]*/g, "$&\0");
    const innermost = /\{([^{}]*)\}/;
    while (innermost.test(text)) text = text.replace(innermost, (_, options) => pick(options.split("|")));
    return text.replace(/\$([a-zA-Z]+)\0/g, (_, inner) => expand(inner));
  };
  const finish = (text: string) =>
    text
      .replace(/\^+(.)/g, (_, letter) => letter.toUpperCase())
      .replace(/([.?])\./g, "$1")
      .replaceAll("¦", "|")
      .replaceAll("\\n", "\n");

  return [...counts].flatMap(([family, count]) =>
    [...new Set(Array.from({ length: count }, () => finish(expand(family))))].map((text) => ({ family, text })),
  );
}
