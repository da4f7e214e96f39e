// Several of our libraries are CommonJS. When esbuild puts them in an application's ES module, they look for a global
// `require` and `__filename`, and crash without them. Outside such a bundle, this sets nothing. The build makes
// this the first import of each of the package's exports.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const file = import.meta.url && fileURLToPath(import.meta.url);
const isBundledModule = file && !existsSync(join(file, "../../schemas/rig.schema.json"));

if (isBundledModule) {
  globalThis.require ??= createRequire(file);
  globalThis.__filename ??= file;
}
