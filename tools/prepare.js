// npm runs this after `npm ci`, before `npm pack`, and when installing from a git URL.
//
// package.json's `bundleDependencies` is for global installs from git. There, npm prepares the package with a second
// global install into the same folder, which collides with the first one's unpacking of dependencies (ENOTEMPTY).
// npm unpacks a package that bundles anything before it starts on the rest, so one small library is bundled.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const run = (command) => execSync(command, { stdio: ["ignore", process.stderr, process.stderr] });

// A global install from git, which is what pre-commit does, comes without the build tools.
if (!existsSync("node_modules/esbuild")) run("npm install --global=false --prefix . --include=dev --ignore-scripts");
run("node tools/build.js");
run("node node_modules/typescript/bin/tsc");
