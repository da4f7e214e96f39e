// Finds what a bundler cannot carry into an application: the files that ship with the package, and optional peers.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import manifest from "../../package.json" with { type: "json" };
import { ModelrigError } from "./errors.js";

const BUNDLER_ADVICE =
  "Keep modelrig installed beside the application and out of its bundle. With esbuild, pass `--external:modelrig`. " +
  'In next.config, set `serverExternalPackages: ["modelrig"]`, and for a standalone or serverless build also ' +
  '`outputFileTracingIncludes: { "/**": ["./node_modules/modelrig/**", "./node_modules/onnxruntime-*/**"] }`.';

let root: string | undefined;

/**
 * A file or folder that ships with the package, by its path from the package's root. package.json's `files` must
 * cover it. A thread's entry, `src/FOLDER/NAME.worker.ts`, is built to `dist/FOLDER/NAME.worker.js`.
 */
export function packagePath(...parts: string[]): string {
  root ??= findRoot();
  const path = root && join(root, ...parts);
  if (path && existsSync(path)) return path;
  throw new ModelrigError("package/file-missing", `Cannot find modelrig's own ${parts.join("/")}. ${BUNDLER_ADVICE}`);
}

/** Imports an optional peer, or a dependency that must stay out of a bundle. Bundlers don't follow this import. */
export async function importPeer<Module>(name: string, neededFor: string): Promise<Module> {
  try {
    return await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
  } catch (error) {
    const packageName = name.split("/", name.startsWith("@") ? 2 : 1).join("/");
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "ERR_MODULE_NOT_FOUND" || !message.includes(`package '${packageName}`)) throw error;
    // npm installs our own dependencies, so a missing one was left out of a deployment's files.
    if (Object.hasOwn(manifest.dependencies, packageName)) {
      throw new ModelrigError(
        "package/file-missing",
        `Cannot find ${packageName}, a part of modelrig. ${BUNDLER_ADVICE}`,
      );
    }
    throw new ModelrigError(
      "package/peer-missing",
      `${neededFor} needs a package: run \`npm install ${packageName}\`.`,
    );
  }
}

/** Above this file or, when a bundler has moved the code, installed above the bundle or the working folder. */
function findRoot(): string | undefined {
  // A CommonJS bundle has no `import.meta`.
  const above = foldersUpFrom(dirname(import.meta.url ? fileURLToPath(import.meta.url) : __filename));
  const installs = [...above, ...foldersUpFrom(process.cwd())].map((folder) => join(folder, "node_modules/modelrig"));
  return [...above, ...installs].find(isOurs);
}

function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

function isOurs(folder: string): boolean {
  const file = join(folder, "package.json");
  return existsSync(file) && /"name":\s*"modelrig"/.test(readFileSync(file, "utf8"));
}
