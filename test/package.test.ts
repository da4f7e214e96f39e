import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { importPeer, packagePath } from "../src/base/package-path.js";
import { ROOT } from "./support/cli.js";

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
