import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { validate } from "../../src/index.js";
import { type Files, repository, routeText, withKeys } from "../project/project.js";
import { ROOT, runCli } from "../support/cli.js";
import { EXAMPLES } from "./examples.js";

const diagnosticsOf = ({ routes, configs }) => [...routes, ...configs].flatMap(({ diagnostics }) => diagnostics);
const check = async (files: Files) => diagnosticsOf(await validate({ paths: [repository(files).dir] }));

describe.each(EXAMPLES)("%s", (code, failing, pointsAt, corrected) => {
  test("is reported at its place, with a remedy", async () => {
    const diagnostics = await check(failing);
    expect([...new Set(diagnostics.map((each) => each.code))]).toEqual([code]);
    const [{ excerpt, column, length, why, fix }] = diagnostics;
    expect(fix).toBeTruthy();
    if (pointsAt === undefined) return;
    expect(excerpt.slice(column - 1, column - 1 + length)).toBe(pointsAt);
    expect(why).toBeTruthy();
  });

  test("is gone once corrected", async () => {
    expect(await check(corrected)).toEqual([]);
  });
});

test("the built command, with its generated validators, agrees with the source on every example", async () => {
  const dirs = EXAMPLES.flatMap(([, failing, , corrected]) => [repository(failing).dir, repository(corrected).dir]);
  const { stdout } = await runCli(["validate", "--format", "json", ...dirs]);
  expect(JSON.parse(stdout)).toEqual(JSON.parse(JSON.stringify(await validate({ paths: dirs }))));
});

test("the manual lists every code", () => {
  const manual = readFileSync(join(ROOT, "docs/validate.md"), "utf8");
  const sources = readdirSync(join(ROOT, "src/project"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => readFileSync(join(ROOT, "src/project", name), "utf8"));
  const inSource = sources.flatMap((text) => [...text.matchAll(/"([a-z]+\/[a-z-]+)"/g)].map(([, code]) => code));
  const codes = new Set([...inSource, ...EXAMPLES.map(([code]) => code)]);
  expect([...codes].filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
});

test("every problem is reported in one pass", async () => {
  const diagnostics = await check({
    ...withKeys({
      candidates: "[7, { provider: opnai, model: m }]",
      classification: "phi",
      screen: "{ mode: enforce, thresold: 1, detectors: [3, nope], on: { semi: stop }, sources: { search: trusted } }",
    }),
    "routes/brief.txt": "{{subject}}",
    "routes/brief.json": '{ "type": 3 }',
  });
  expect(diagnostics.map(({ code }) => code).sort()).toEqual([
    "phi/retained",
    "phi/unmasked",
    "prompt/undeclared-variable",
    "route/invalid-value",
    "route/invalid-value",
    "route/unknown-key",
    "route/unknown-provider",
    "schema/invalid",
    "screen/loosened-tier",
    "screen/unknown-action",
    "screen/unknown-detector",
  ]);
});

test.each([
  [{ screen: "{ mode: detect, thresold: 0.5 }" }, "did you mean `threshold`?"],
  [{ threshold: "0.5" }, "move it under `screen`"],
  [{ candidates: undefined, Candidates: "[]" }, "did you mean `candidates`?"],
  [{ policy: "{ sampling: { maxOutputTokens: 9 } }" }, "did you mean `max_output_tokens`?"],
  [{ screen: "{ mode: detect, detectors: ['pii:date'] }" }, "did you mean `pii:date@v1`?"],
  [{ candidates: "[{ provider: openai, model: 4.1 }]" }, "put it in quotes"],
])("a slip gets one error that names the remedy: %j", async (keys, fix) => {
  expect(await check(withKeys(keys))).toMatchObject([{ fix }]);
});

test("a line that may hold a credential is never shown", async () => {
  const diagnostics = await check({
    "rig.yaml":
      "providers:\n  openai:\n    api_key: sk-hunter2\n    api_key_env: sk-hunter2\n    base_url: http://me:hunter2@localhost\n",
    "routes/brief.yaml": routeText({
      screen: "{ mode: detect, sidecar: { digest: a, endpoint: 'http://me:hunter2@localhost' } }",
    }),
  });
  expect(diagnostics).toHaveLength(4);
  expect(JSON.stringify(diagnostics)).not.toContain("hunter2");
});

test("the library checks the project that it is given, is strict on request, and refuses a wrong option", async () => {
  const { dir } = repository({ "routes/brief.txt": "Write.\n" });
  expect(await validate({ project: dir })).toMatchObject({ ok: true, routes: [{ route: "brief" }] });
  expect(await validate({ project: dir, strict: true })).toMatchObject({ ok: false });
  await expect(validate({ path: dir })).rejects.toThrow("did you mean `paths`?");
  await expect(validate({ paths: dir })).rejects.toThrow("`paths` must be a list of strings");
});
