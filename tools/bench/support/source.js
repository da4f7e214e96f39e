import { join } from "node:path";
import { tsImport } from "tsx/esm/api";

export const ROOT = join(import.meta.dirname, "../../..");
export const CLI = join(ROOT, "bin/modelrig.js");

/** One of the scripts that run in a process of their own. */
export const program = (name) => join(ROOT, "tools/bench/programs", name);

/** The built package, as users import it. */
export const importLibrary = () => import("../../../dist/index.js");

/** A TypeScript file, by its path from the root, for what the package doesn't export. */
export const importSource = (path) => tsImport(join(ROOT, path), import.meta.url);
