// Builds dist/. Libraries in `dependencies` stay imports; the small ones that every start needs are
// devDependencies and are bundled, because opening their hundreds of files costs more than running them.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { loadBuiltInSchemas, precompileValidators } from "./precompile-validators.js";

const root = join(import.meta.dirname, "..");
const readManifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

const { EDITOR_SCHEMAS, compilersToGenerate } = await loadBuiltInSchemas(root);

rmSync(join(root, "dist"), { recursive: true, force: true });
const options = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20",
  // Names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  metafile: true,
  logLevel: "warning",
};
const precompiled = precompileValidators(root, compilersToGenerate());
const modules = {
  ...options,
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  splitting: true,
  format: "esm",
  external: Object.keys(readManifest(root).dependencies),
  // Bundled CommonJS libraries call `require` for Node's own modules.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
};

// `validate` runs on every commit. Sharing code with the other commands would cut it into dozens of chunks, and
// opening those takes longer than checking a route, so it gets a second build of the same source without them.
const withoutOtherCommands = {
  name: "without-other-commands",
  setup: (builder) =>
    builder.onResolve({ filter: /^\.\/commands\// }, ({ path }) =>
      path.endsWith("/validate.js") ? undefined : { external: true },
    ),
};
const CLI = `export async function main(args) {
  const program = await import(args[0] === "validate" ? "./chunks/main-validate.js" : "./chunks/main.js");
  await program.main(args);
}
`;

const results = await Promise.all([
  build({
    ...modules,
    entryPoints: { "chunks/main": "src/cli/main.ts", index: "src/index.ts" },
    plugins: [precompiled],
  }),
  build({
    ...modules,
    entryPoints: { "chunks/main-validate": "src/cli/main.ts" },
    chunkNames: "chunks/validate-[name]-[hash]",
    plugins: [precompiled, withoutOtherCommands],
  }),
  // See src/files/lazy-libraries.ts.
  build({
    ...options,
    entryPoints: ["src/files/libraries/*.cjs"],
    outdir: "dist/chunks/libraries",
    outExtension: { ".js": ".cjs" },
    format: "cjs",
  }),
]);

writeFileSync(join(root, "dist/cli.js"), CLI);

mkdirSync(join(root, "dist/schemas"), { recursive: true });
for (const [name, schema] of Object.entries(EDITOR_SCHEMAS)) {
  writeFileSync(join(root, "dist/schemas", name), `${JSON.stringify(schema, null, 2)}\n`);
}

const bundledPackages = new Set(
  results
    .flatMap(({ metafile }) => Object.keys(metafile.inputs))
    .flatMap((input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
);
const notices = [...bundledPackages].sort().map((path) => {
  const folder = join(root, path);
  const { name, version, license } = readManifest(folder);
  const licenceFile = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `${name}@${version} (${license})\n\n${licenceFile ? readFileSync(join(folder, licenceFile), "utf8") : ""}`;
});
writeFileSync(join(root, "dist/BUNDLED-LICENSES.txt"), notices.join(`\n${"-".repeat(72)}\n`));
