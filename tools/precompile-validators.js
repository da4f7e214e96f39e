// Generates Ajv's code for our own schemas and the meta-schemas at build time, in place of
// src/files/precompiled-validators.ts. Compiling them at each start would double the time of `validate`.
import { createRequire } from "node:module";
import standaloneCode from "ajv/dist/standalone/index.js";
import { build } from "esbuild";

const require = createRequire(import.meta.url);

/** Node 20 cannot import TypeScript, so the module is bundled in memory first. */
export async function loadBuiltInSchemas(root) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ["src/project/built-in-schemas.ts"],
    bundle: true,
    format: "cjs",
    platform: "node",
    packages: "external",
    // Warns of `import.meta`, in code that the build never calls.
    write: false,
    logLevel: "error",
  });
  const module = { exports: {} };
  new Function("module", "require", outputFiles[0].text)(module, require);
  return module.exports;
}

export function precompileValidators(root, compilers) {
  // Each compiler numbers its functions from the start, so each gets a scope of its own.
  const scopes = compilers.map(({ ajv, ids }) => {
    const code = standaloneCode(ajv, Object.fromEntries(ids.map((id) => [id, id])));
    return `((exports) => { ${code} })(PRECOMPILED_VALIDATORS);`;
  });
  const contents = `export const PRECOMPILED_VALIDATORS = {};\n${scopes.join("\n")}`;
  return {
    name: "precompile-validators",
    setup: (builder) =>
      builder.onLoad({ filter: /precompiled-validators\.ts$/ }, () => ({ contents, resolveDir: root })),
  };
}
