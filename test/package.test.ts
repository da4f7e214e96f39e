import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { importPeer, packagePath } from "../src/base/package-path.js";
import { ROOT, tempFolder } from "./support/cli.js";

const built = readdirSync(join(ROOT, "dist"), { recursive: true })
  .filter((name) => name.endsWith(".js"))
  .map((name) => readFileSync(join(ROOT, "dist", name), "utf8"))
  .join("\n");

test("the build imports only declared dependencies, and holds none of their code", () => {
  const imports = built.matchAll(/(?:^(?:import|\})[^"\n]*|\bimport\()"((?:@[\w.-]+\/)?\w[\w.:-]*)/gm);
  const names = new Set(
    Array.from(imports, ([, name]) => name).filter((name) => !/^node:/.test(name) && !isBuiltin(name)),
  );
  expect(names).toContain("yaml");
  const declared = { ...manifest.dependencies, ...manifest.peerDependencies };
  expect([...names].filter((name) => !(name in declared))).toEqual([]);
  expect(built).not.toMatch(/^\/\/ \S*node_modules\//m);
});

test("a shipped file that is missing names the bundlers' settings", () => {
  expect(packagePath("sims")).toBe(join(ROOT, "sims"));
  expect(() => packagePath("src/gone.bin")).toThrow(/src\/gone\.bin.*--external:modelrig.*serverExternalPackages/);
});

test("an optional peer is imported, or its install command is named", async () => {
  expect(await importPeer("yaml", "This")).toHaveProperty("parse");
  await expect(importPeer("@absent/peer/part", "This")).rejects.toThrow("`npm install @absent/peer`");
});

test("a dependency that a deployment left out names the tracing setting, and not an install command", async () => {
  const app = tempFolder();
  const outfile = join(app, "app.mjs");
  buildSync({
    entryPoints: [join(ROOT, "src/base/package-path.ts")],
    bundle: true,
    platform: "node",
    format: "esm",
    outfile,
  });
  const script = 'import("./app.mjs").then((app) => app.importPeer("onnxruntime-web", "A model")).catch(console.log)';
  const said = execFileSync(process.execPath, ["-e", script], { cwd: app, encoding: "utf8" });
  expect(said).toMatch(/Cannot find onnxruntime-web.*outputFileTracingIncludes/);
  expect(said).not.toContain("npm install");
});
