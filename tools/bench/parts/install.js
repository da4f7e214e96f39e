import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, figure, verify } from "../support/attempt.js";
import { NODE_22, npmInstall, PROMPTFOO, setUp } from "../support/peers.js";
import { ROOT } from "../support/source.js";
import { count, megabytes, targetRow } from "../support/tables.js";
import { createWorkspace, writeRoute } from "../support/workspace.js";

export const peers = [NODE_22, PROMPTFOO];
/** It installs from the registry, and runs no peer. */
export const needsNetwork = true;

/** What is on the disk. The lock file also lists the optional packages of other platforms. */
function footprint(folder) {
  const { packages } = JSON.parse(readFileSync(join(folder, "package-lock.json"), "utf8"));
  const present = Object.entries(packages).filter(([path]) => path !== "" && existsSync(join(folder, path)));
  const bytes = readdirSync(join(folder, "node_modules"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .reduce((sum, entry) => sum + lstatSync(join(entry.parentPath, entry.name)).size, 0);
  const scripts = present.filter(([, { hasInstallScript }]) => hasInstallScript).length;
  return { packages: present.length, megabytes: bytes / 1e6, scripts };
}

async function installTarball() {
  const space = createWorkspace();
  const [{ filename }] = JSON.parse(
    setUp(["npm", "pack", "--json", "--pack-destination", space.folder], { cwd: ROOT }),
  );
  npmInstall(space.folder, space.path(filename));
  const { stdout } = await space.measure([
    "node_modules/.bin/modelrig",
    "validate",
    writeRoute(space),
    "--format=json",
  ]);
  verify("the installed command validates a route", JSON.parse(stdout).routes[0].ok, true);
  return footprint(space.folder);
}

export async function* measure() {
  const ours = await attempt(installTarball);
  const theirs = await attempt(() => footprint(PROMPTFOO.path()));
  const row = (work, key, format) => {
    const read = (install) => figure(install, (found) => found[key]);
    return targetRow({ work, format, ours: read(ours), peer: ["promptfoo", read(theirs)] });
  };
  yield row("Packages", "packages", count);
  yield row("Size of the files", "megabytes", megabytes);
  yield row("Packages with an install or compile step", "scripts", count);
}
