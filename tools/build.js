// Builds dist/ from src/. Only our own code goes in: every library stays an import of an ordinary dependency.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { tsImport } from "tsx/esm/api";

const root = join(import.meta.dirname, "..");
const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

// An export of `./dist/PATH.js` is built from `src/PATH.ts`.
const exported = Object.values(exports).flatMap(
  (target) => target.default?.replace(/^\.\/dist\/(.*)\.js$/, "src/$1.ts") ?? [],
);

rmSync(join(root, "dist"), { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: ["src/cli/main.ts", ...exported, "src/**/*.worker.ts"],
  outbase: "src",
  outdir: "dist",
  // Node opens a few dozen chunks much faster than hundreds of modules. Each `import()` starts a chunk.
  bundle: true,
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  packages: "external",
  // Every chunk imports it, so it runs before any library does.
  inject: ["src/base/bundled-require.ts"],
  format: "esm",
  platform: "node",
  target: "node20",
  logLevel: "warning",
});

const { EDITOR_SCHEMAS } = await tsImport("../src/project/built-in-schemas.ts", import.meta.url);
mkdirSync(join(root, "dist/schemas"));
for (const [name, schema] of Object.entries(EDITOR_SCHEMAS)) {
  writeFileSync(join(root, "dist/schemas", name), `${JSON.stringify(schema, null, 2)}\n`);
}
