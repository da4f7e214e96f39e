// Fails when a folder of src/ imports from its own row or from a row above it, or when files import in a circle.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const ROWS = [
  ["cli", "index.ts"],
  ["simulate", "bakeoff", "eval", "serve", "integrations"],
  ["agent", "run"],
  ["mcp"],
  ["session"],
  ["guard", "screen", "project", "trials"],
  ["detect", "models", "store", "report"],
  ["files", "stats"],
  ["base"],
];

const source = process.argv[2] ?? "src";
const folderOf = (file) => relative(source, file).split(sep)[0];
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

/** Each file's imports, types and lazy ones included: a reader has to follow those too. */
const imports = new Map(
  readdirSync(source, { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => {
      const file = join(source, name);
      const specifiers = readFileSync(file, "utf8").matchAll(/(?:from |import ?\(?)"(\.[^"]+)\.js"/g);
      return [file, [...new Set(Array.from(specifiers, ([, path]) => join(dirname(file), `${path}.ts`)))]];
    }),
);

function findUpwardImports() {
  return [...imports].flatMap(([file, imported]) => {
    const from = folderOf(file);
    if (rowOf(from) < 0) return [`${file}: ${from} is in no row of tools/check-layers.js`];
    return imported
      .map(folderOf)
      .filter((to) => to !== from && rowOf(to) <= rowOf(from))
      .map((to) => `${file}: ${from} may not import from ${to}`);
  });
}

function findCircles() {
  const finished = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) return [`import circle: ${[...trail.slice(trail.indexOf(file)), file].join(" -> ")}`];
    if (finished.has(file)) return [];
    finished.add(file);
    return (imports.get(file) ?? []).flatMap((imported) => visit(imported, [...trail, file]));
  };
  return [...imports.keys()].flatMap((file) => visit(file, []));
}

const problems = [...findUpwardImports(), ...findCircles()];
if (problems.length > 0) {
  console.error(problems.join("\n"));
  process.exitCode = 1;
}
