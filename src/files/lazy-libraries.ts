import { createRequire } from "node:module";

// A sound file needs neither library, and loading them is a third of a cold `validate`. Their callers are
// synchronous, so `import()` will not do. tools/build.js bundles libraries/ to the same place beside its chunks.

const load = (name: string) => createRequire(import.meta.url)(`./libraries/${name}.cjs`);

export function loadYaml(): typeof import("yaml") {
  return load("yaml");
}

export function loadAjv(): {
  Ajv: typeof import("ajv").Ajv;
  Ajv2020: typeof import("ajv/dist/2020.js").Ajv2020;
  addFormats: import("ajv-formats").FormatsPlugin;
} {
  return load("ajv");
}
