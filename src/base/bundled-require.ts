// Several of our libraries are CommonJS. When esbuild puts them in an application's ES module, they look for a global
// `require` and `__filename`, and crash on import without one. Outside such a bundle, this sets nothing.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { isBundled } from "./package-path.js";

if (import.meta.url && isBundled()) {
  globalThis.require ??= createRequire(import.meta.url);
  globalThis.__filename ??= fileURLToPath(import.meta.url);
}
