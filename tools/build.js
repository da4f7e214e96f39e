// Builds dist/ from src/. Only our own code goes in: every library stays an import of an ordinary dependency.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { build } from "esbuild";
import { tsImport } from "tsx/esm/api";
import { precompileValidators } from "./precompile-validators.js";

const root = join(import.meta.dirname, "..");
const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

const { EDITOR_SCHEMAS, compilersToGenerate } = await tsImport("../src/project/built-in-schemas.ts", import.meta.url);

const exported = Object.values(exports).flatMap((target) => target.default ?? []);
const sourceOf = (built) => built.replace(/^\.\/dist\/(.*)\.js$/, "src/$1.ts");
const PRELUDE = "./dist/base/bundled-require.js";

rmSync(join(root, "dist"), { recursive: true, force: true });
const settings = {
  absWorkingDir: root,
  // Node opens a few dozen chunks much faster than hundreds of modules. Each `import()` starts a chunk.
  bundle: true,
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  packages: "external",
  // A .cjs file stays as it is, so that an application's bundler can follow its `require` calls.
  loader: { ".cjs": "copy" },
  assetNames: "chunks/[name]-[hash]",
  plugins: [precompileValidators(root, compilersToGenerate())],
  format: "esm",
  platform: "node",
  target: "node20",
  logLevel: "warning",
};
const entryPoints = ["src/cli/main.ts", ...[...exported, PRELUDE].map(sourceOf), "src/**/*.worker.ts"];
await build({ ...settings, entryPoints, outbase: "src", outdir: "dist" });
// The chunks that every entry shares are many and small. Built alone, the hook opens a quarter as many.
await build({ ...settings, entryPoints: ["src/cli/hook/main.ts"], outdir: "dist/hook" });

// It must run before any library, and esbuild doesn't keep the order of imports across chunks.
for (const built of exported) {
  const file = join(root, built);
  writeFileSync(file, `import "./${posix.relative(posix.dirname(built), PRELUDE)}";\n${readFileSync(file, "utf8")}`);
}

mkdirSync(join(root, "dist/schemas"));
for (const [name, schema] of Object.entries(EDITOR_SCHEMAS)) {
  writeFileSync(join(root, "dist/schemas", name), `${JSON.stringify(schema, null, 2)}\n`);
}
