import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createBundle, loadBundle } from "../../src/project/bundle.js";
import { loadProject } from "../../src/project/load-project.js";
import { loadRoutes } from "../../src/project/load-routes.js";
import { ROOT, runCli, tempFolder } from "../support/cli.js";
import { type Files, repository, withKeys } from "./project.js";

const saved = (bundle: unknown) => join(tempFolder({ "bundle.json": JSON.stringify(bundle) }), "bundle.json");
const bundleOf = (files: Files = {}) => createBundle(loadProject(repository(files).dir));
const screened = (mode: string, detector: string) =>
  withKeys({ screen: `{ mode: ${mode}, detectors: ['${detector}'] }` });

test("a bundle resolves to the project's routes and configuration", () => {
  const project = loadProject(join(ROOT, "fixtures"));
  const { config, routes } = loadBundle(saved(createBundle(project)));
  const withoutFile = (route) => ({ ...route, file: "" });
  expect(routes.map(withoutFile)).toEqual(loadRoutes(project).map(withoutFile));
  expect(config.providers).toEqual(project.config.providers);
});

test("a bundle keeps the action guard's rules", () => {
  const bundle = bundleOf({ "rig.yaml": "actions: { rules: [{ tool: run_shell, then: deny }] }" });
  expect(loadBundle(saved(bundle)).config.actions).toMatchObject({ rules: [{ tool: "run_shell" }] });
});

test("a bundle needs nothing else, and holds no secret and no path of this machine", async () => {
  const { root, dir } = repository({
    ...withKeys({ screen: "{ mode: enforce }", tools: "[{ name: find, input_schema: ../../tool.yaml }]" }),
    "../tool.yaml": "type: object",
    "rig.yaml":
      "moderator: builtin\nevents: { webhook: 'http://localhost/hunter2' }\nmcp_servers: { a: { command: x, env: { K: hunter2 } } }",
  });
  expect((await runCli(["export", "--project", dir, "--out", "bundle.json"], { cwd: root })).code).toBe(0);
  rmSync(dir, { recursive: true });
  rmSync(join(root, "tool.yaml"));
  const text = readFileSync(join(root, "bundle.json"), "utf8");
  expect(text).toContain("screen: { mode: enforce }");
  expect(text).not.toContain("hunter2");
  expect(text).not.toContain(root);
  expect(loadBundle(join(root, "bundle.json")).routes).toMatchObject([
    { screen: { mode: "enforce" }, tools: [{ name: "find" }] },
  ]);
});

test.each([
  ["export/classifier-weights", screened("enforce", "classifier:defender@int8")],
  ["export/secret-in-url", { "rig.yaml": "providers: { lab: { base_url: 'http://localhost/v1?api-key=hunter2' } }" }],
  ["export/secret-in-header", { "rig.yaml": "providers: { openai: { headers: { Authorization: Bearer hunter2 } } }" }],
  ["phi/unmasked", withKeys({ classification: "phi" })],
])("export refuses %s, and writes nothing", async (error, files) => {
  const { root } = repository(files);
  const { code, stderr } = await runCli(["export", "--out", "bundle.json"], { cwd: root });
  expect(code).toBe(1);
  expect(stderr).toContain(error);
  expect(stderr).not.toContain("hunter2");
  expect(existsSync(join(root, "bundle.json"))).toBe(false);
});

test.each([
  ["enforce", "patterns@v1"],
  ["enforce", "classifier:builtin@v1"],
  ["detect", "classifier:defender@int8"],
])("%s with %s exports", (mode, detector) => {
  expect(loadBundle(saved(bundleOf(screened(mode, detector)))).routes[0].screen.detectors).toContain(detector);
});

test("an edited, damaged or newer bundle is refused", () => {
  const bundle = bundleOf();
  const [entry] = bundle.routes;
  const load = (changes: object) => () => loadBundle(saved({ ...bundle, ...changes }));
  expect(load({ routes: [{ ...entry, text: `${entry.text}classification: phi` }] })).toThrow(/a phi route needs/);
  expect(load({ routes: [{ ...entry, files: {} }] })).toThrow(/there is no file/);
  expect(load({ config: { moderater: "builtin" } })).toThrow(/unknown key/);
  expect(load({ routes: [null] })).toThrow(/not a whole modelrig bundle/);
  expect(load({ version: 2 })).toThrow(/upgrade/);
});
