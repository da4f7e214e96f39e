// Generates Ajv's code for our own schemas and the meta-schemas at build time, in place of
// src/files/precompiled-validators.ts. Loading Ajv and compiling them would be a third of a `validate`.
import standaloneCode from "ajv/dist/standalone/index.js";

export function precompileValidators(root, compilers) {
  // Each compiler numbers its functions from the start, so each gets a scope of its own.
  const scopes = compilers.map(({ ajv, ids }) => {
    const code = standaloneCode(ajv, Object.fromEntries(ids.map((id) => [id, id])));
    return `((exports) => { ${code} })(PRECOMPILED_VALIDATORS);`;
  });
  // Ajv's code asks for its small helpers with `require`, which an ES module lacks.
  const imports = new Set();
  const code = scopes.join("\n").replace(/require\("ajv\/dist\/runtime\/(\w+)"\)\.default/g, (_, name) => {
    imports.add(`import ${name} from "ajv/dist/runtime/${name}.js";`);
    // Node gives the whole of `module.exports` as the default import, and some bundlers give its `default`.
    return `(${name}.default ?? ${name})`;
  });
  const contents = [...imports, "export const PRECOMPILED_VALIDATORS = {};", code].join("\n");
  return {
    name: "precompile-validators",
    setup: (builder) =>
      builder.onLoad({ filter: /precompiled-validators\.ts$/ }, () => ({ contents, resolveDir: root })),
  };
}
