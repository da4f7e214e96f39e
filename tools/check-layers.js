// Fails when a folder of src/ imports from its own row or from a row above it.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const ROWS = [
  ["cli", "index.ts"],
  ["simulate", "bakeoff", "eval", "serve"],
  ["agent", "run", "mcp"],
  ["guard", "screen", "route", "trials"],
  ["detect", "assemble", "models", "store", "report"],
  ["core", "stats"],
];

const source = process.argv[2] ?? "src";
const folderOf = (path) => relative(source, path).split(sep)[0].replace(/\.js$/, ".ts");
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

const problems = readdirSync(source, { recursive: true })
  .filter((name) => name.endsWith(".ts"))
  .flatMap((name) => {
    const file = join(source, name);
    const from = folderOf(file);
    if (rowOf(from) < 0) return [`${file}: ${from} is in no row of tools/check-layers.js`];
    return [...readFileSync(file, "utf8").matchAll(/(?:from |import ?\(?)"(\.[^"]+\.js)"/g)]
      .map(([, specifier]) => folderOf(join(dirname(file), specifier)))
      .filter((to) => to !== from && rowOf(to) <= rowOf(from))
      .map((to) => `${file}: ${from} may not import from ${to}`);
  });

if (problems.length > 0) {
  console.error(problems.join("\n"));
  process.exitCode = 1;
}
