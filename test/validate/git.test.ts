import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, routeText } from "../project/project.js";
import { runCli } from "../support/cli.js";
import { startRepository } from "../support/git.js";

const SOUND = routeText({ version: "2" });
const BROKEN = routeText({ versoin: "2" });

function committed() {
  const { root, dir, path } = repository();
  const git = startRepository(root);
  const write = (name: string, text: string) => writeFileSync(path(name), text);
  const stage = (name: string, text: string) => {
    write(name, text);
    git("add", "-f", path(name));
  };
  return { root, dir, path, git, write, stage };
}

const ROUTE = "routes/brief.yaml";
type Case = [name: string, change: (repository: ReturnType<typeof committed>) => unknown, codes: string[]];

test.each<Case>([
  ["a fault mended only on disk", (r) => [r.stage(ROUTE, BROKEN), r.write(ROUTE, SOUND)], ["route/unknown-key"]],
  ["a fault only on disk", (r) => [r.stage(ROUTE, SOUND), r.write(ROUTE, BROKEN)], []],
  [
    "a faulty route whose folder is gone from the disk",
    (r) => [r.stage(ROUTE, BROKEN), rmSync(r.dir, { recursive: true })],
    ["route/unknown-key"],
  ],
  [
    "a staged prompt that is mended only on disk",
    (r) => [r.stage("routes/brief.txt", "{{topic}} {{other}}"), r.write("routes/brief.txt", "{{topic}}")],
    ["prompt/undeclared-variable"],
  ],
  [
    "a schema that was never added",
    (r) => [r.stage(ROUTE, routeText({ schema: "./new.json" })), r.write("routes/new.json", "{}")],
    ["route/missing-file"],
  ],
  [
    "a schema removed only from the index",
    (r) => r.git("rm", "--cached", r.path("routes/brief.json")),
    ["route/missing-file"],
  ],
  ["an untracked copy of the route", (r) => [r.stage(ROUTE, SOUND), r.write("routes/copy.yaml", SOUND)], []],
  [
    "a provider declared only on disk",
    (r) => [
      r.stage(ROUTE, routeText({ candidates: "[{ provider: own, model: m }]" })),
      r.write("rig.yaml", "providers: { own: { base_url: 'http://127.0.0.1:1' } }"),
    ],
    ["route/unknown-provider"],
  ],
  [
    "a fault in a schema behind a link",
    (r) => [
      symlinkSync("routes", r.path("linked")),
      r.stage(ROUTE, routeText({ schema: "../linked/brief.json" })),
      r.stage("routes/brief.json", "{"),
      r.write("routes/brief.json", "{}"),
    ],
    ["file/syntax"],
  ],
])("--staged checks what will be committed: %s", async (_name, change, codes) => {
  const repository = committed();
  change(repository);
  const { code, stdout } = await runCli(["validate", "--staged", "--format", "json"], { cwd: repository.root });
  const { routes } = JSON.parse(stdout);
  expect(routes.map(({ diagnostics }) => diagnostics.map((each) => each.code))).toEqual([codes]);
  expect(code).toBe(codes.length > 0 ? 1 : 0);
});

test("in a monorepo's subfolder, annotations name the file from the repository's top", async () => {
  const { root, dir, git, write } = committed();
  write(ROUTE, BROKEN);
  const cwd = join(root, "apps/web");
  mkdirSync(cwd, { recursive: true });
  renameSync(dir, join(cwd, "modelrig"));
  git("add", "-A");
  for (const flags of [[], ["--staged"]]) {
    const { stdout } = await runCli(["validate", "--format", "github", ...flags], { cwd });
    expect(stdout).toContain("::error file=apps/web/modelrig/routes/brief.yaml,");
  }
  const { stdout } = await runCli(["validate", "--format", "sarif"], { cwd });
  expect(stdout).toContain('"uri": "apps/web/modelrig/routes/brief.yaml"');
});
