// Needs a package registry. It installs the last commit, not the working tree.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { NODE_22, npmInstall } from "../../tools/bench/support/peers.js";
import { cacheFolder } from "../../tools/cache-folder.js";
import { ROOT, tempFolder } from "../support/cli.js";
import { GIT_IDENTITY } from "../support/git.js";

const tools = cacheFolder("pre-commit");
const PATH = [process.env.PATH, join(tools, "bin")].join(delimiter);
const npm12 = cacheFolder("npm12");
/** npm 12 refuses git URLs by default, and needs a newer Node than we do. */
const withNpm12 = () => ({ PATH: [join(npm12, "node_modules/.bin"), NODE_22.path("bin"), PATH].join(delimiter) });
const NPMS = [
  ["the installed npm", () => ({})],
  ["npm 12", withNpm12],
];
const GIT_URL = pathToFileURL(ROOT).href;

beforeAll(() => {
  if (!existsSync(join(tools, "bin/pre-commit"))) {
    execFileSync("micromamba", ["create", "-y", "-p", tools, "-c", "conda-forge", "pre-commit"]);
  }
  NODE_22.install();
  if (!existsSync(join(npm12, "node_modules/npm"))) npmInstall(npm12, "npm@12");
});

function shellIn(cwd: string, extra = {}) {
  // `npm run` exports its own prefix and settings, which would steer the installs under test.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)|^GIT_/.test(name));
  const env = { ...Object.fromEntries(inherited), PATH, ...extra };
  const attempt = (command: string, ...args: string[]) => {
    const { status, stdout, stderr, error } = spawnSync(command, args, { cwd, env, encoding: "utf8" });
    if (error) throw error;
    return { status, stdout, output: stdout + stderr };
  };
  const run = (command: string, ...args: string[]) => {
    const { status, stdout, output } = attempt(command, ...args);
    expect(status, output).toBe(0);
    return stdout.trim();
  };
  return { attempt, run };
}

test.each(NPMS)("pre-commit installs the hook with %s, and it rejects commits that break a route", (_name, npm) => {
  const rev = shellIn(ROOT).run("git", "rev-parse", "HEAD");
  // Otherwise pre-commit downloads a Node of its own when the one on the PATH is under the home folder.
  const hook = { id: "modelrig-validate", language_version: "system" };
  const config = { repos: [{ repo: GIT_URL, rev, hooks: [hook] }] };
  const repository = tempFolder({ ".pre-commit-config.yaml": JSON.stringify(config), "README.md": "# App\n" });
  cpSync(join(ROOT, "fixtures"), join(repository, "modelrig"), { recursive: true });
  const { attempt, run } = shellIn(repository, { ...npm(), PRE_COMMIT_HOME: tempFolder() });
  const commit = () => {
    run("git", "add", "-A");
    const result = attempt("git", ...GIT_IDENTITY, "commit", "-m", "Change");
    if (result.status !== 0) attempt("git", "reset", "--hard");
    return result;
  };
  const refused = (code: string) => ({ status: 1, output: expect.stringContaining(code) });
  run("git", "init");
  run("pre-commit", "install", "--install-hooks");
  expect(commit()).toMatchObject({ status: 0, output: expect.stringMatching(/modelrig validate\.+Passed/) });

  const route = join(repository, "modelrig/routes/visit.summary.yaml");
  writeFileSync(route, readFileSync(route, "utf8").replace("mode: mask", "mode: off"));
  expect(commit()).toMatchObject(refused("phi/unmasked"));

  const prompt = join(repository, "modelrig/routes/prompts/visit.summary.txt");
  writeFileSync(prompt, "Summarise {{notes}}.");
  expect(commit()).toMatchObject(refused("prompt/undeclared-variable"));

  rmSync(prompt);
  expect(commit()).toMatchObject(refused("route/missing-file"));

  writeFileSync(join(repository, "README.md"), "# Our app\n");
  expect(commit().status).toBe(0);
});

function packedTarball() {
  const clone = tempFolder();
  const { run } = shellIn(clone);
  run("git", "clone", GIT_URL, ".");
  return join(clone, run("npm", "pack", "--silent").split("\n").at(-1));
}

const FROM_GIT = ["--allow-git=root", `git+${GIT_URL}`];
const INSTALLS = [
  ["a packed tarball", () => [packedTarball()], "node_modules/.bin", "node_modules"],
  ["a git URL", () => FROM_GIT, "node_modules/.bin", "node_modules"],
  ["a git URL, globally", () => ["-g", "--install-links", "--prefix", ".", ...FROM_GIT], "bin", "lib/node_modules"],
].flatMap(([source, ...rest]) => NPMS.map(([name, npm]) => [source, name, npm, ...rest]));

test.each(INSTALLS)(
  "installed from %s with %s, the command works",
  (_source, _name, npm, installArgs, bin, modules) => {
    const folder = tempFolder({ "package.json": "{}" });
    const { attempt, run } = shellIn(folder, npm());
    run("npm", "install", ...installArgs());
    const [modelrig, installed] = [join(folder, bin, "modelrig"), join(folder, modules, "modelrig")];
    expect(run(modelrig, "validate", join(installed, "fixtures"))).toContain("Passed");
    expect(JSON.parse(run(modelrig, "export", "--project", join(installed, "fixtures"))).routes).not.toEqual([]);
    expect(existsSync(join(installed, "dist/schemas/route.schema.json"))).toBe(true);

    writeFileSync(join(folder, "bad.yaml"), "route: bad\ncandidates: [\n]\n");
    expect(attempt(modelrig, "validate", "bad.yaml")).toMatchObject({
      status: 1,
      output: expect.stringContaining("is empty"),
    });
  },
);
