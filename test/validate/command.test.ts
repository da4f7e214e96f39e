import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { type Files, repository, routeText, withKeys } from "../project/project.js";
import { ROOT, runCli, tempFolder } from "../support/cli.js";
import { startRepository } from "../support/git.js";

const validate = (files: Files, ...args: string[]) => runCli(["validate", ...args], { cwd: repository(files).root });
const LOOSENED = withKeys({ screen: "\n  mode: enforce\n  sources: { search: semi }" });

async function checked(files: Files, ...paths: string[]) {
  const { code, stdout } = await validate(files, "--format", "json", ...paths);
  return { code, routes: JSON.parse(stdout).routes.map(({ route }) => route) };
}

test("the example project passes, and its legacy route fails --strict", async () => {
  const { code, stdout } = await runCli(["validate", "fixtures"], { cwd: ROOT });
  expect(code).toBe(0);
  expect(stdout).toContain("mask≥redact yes · zero_retention no · sidecar yes (met)");
  expect((await runCli(["validate", "fixtures", "--strict"], { cwd: ROOT })).code).toBe(1);
});

test("an error shows its place, its reason and its remedy", async () => {
  const { code, stdout } = await validate(LOOSENED);
  expect(code).toBe(1);
  expect(stdout).toContain(`error[screen/loosened-tier]: \`search\` cannot move from untrusted to semi
  --> modelrig/routes/brief.yaml:8:22
8 |   sources: { search: semi }
  |                      ^^^^
  why: outsiders write search results, and semi text may enter the system prompt.
  fix: remove this entry.`);
});

test("the posture names what is unmet, and what is not masked", async () => {
  const files = withKeys({
    classification: "phi",
    mask: "{ mode: mask, detectors: [scrub@v1] }",
    screen: "{ mode: detect, detectors: ['pii:zip@v1'] }",
  });
  expect((await validate(files)).stdout).toContain("sidecar no (unmet: zero_retention or sidecar)");
  const [{ posture }] = JSON.parse((await validate(files, "--format", "json")).stdout).routes;
  expect(posture.masked).toContain("email addresses");
  expect(posture.partly_masked).toContain("places");
  expect(posture.not_masked).toEqual(expect.arrayContaining(["names", "IP addresses", "biometrics"]));
});

test("rig.yaml's line says whether the moderator and the agent's model get masked text", async () => {
  const said = async (rig) => (await validate({ ...withKeys({ classification: "pii" }), "rig.yaml": rig })).stdout;
  expect(await said("moderator: builtin")).toContain(
    "remote moderator: masked with phi@v1 · agent's model: not masked",
  );
  const classified = await said("classification: phi");
  expect(classified).toContain("agent's model: masked with phi@v1 in runAgent and `modelrig agent`");
  expect(classified).toMatch(/not masked: what guardTools, an adapter, `proxy` or `hook` passes.*\n.*conversations/);
});

describe("the files that pre-commit passes", () => {
  const other = {
    "routes/other.yaml": routeText({ route: "other", prompt: "{ system: ../../prompts/other.md }" }),
    "../prompts/other.md": "Hi",
  };

  test.each([
    ["modelrig/routes/brief.txt", ["brief"]],
    ["prompts/other.md", ["other"]],
    ["modelrig/routes/brief.json", ["brief", "other"]],
    ["modelrig/rig.yaml", ["brief", "other"]],
    ["modelrig/routes/other.yaml.proof.json", ["other"]],
  ])("%s revalidates the routes that use it", async (path, routes) => {
    expect(await checked({ ...other, "rig.yaml": "" }, path)).toEqual({ code: 0, routes });
  });

  test("a deleted prompt fails its route", async () => {
    expect(await checked({ "routes/brief.txt": undefined }, "modelrig/routes/brief.txt")).toEqual({
      code: 1,
      routes: ["brief"],
    });
  });

  test("a project in a subfolder is found from its prompt", async () => {
    const files = {
      "../app/modelrig/routes/a.yaml": routeText({
        route: "a",
        schema: "null",
        prompt: "{ system: ../../text/en/a.md }",
      }),
      "../app/text/en/a.md": "{{x}}",
    };
    expect(await checked(files, "app/text/en/a.md")).toEqual({ code: 1, routes: ["a"] });
  });

  test("unrelated files are skipped", async () => {
    const files = {
      "../README.md": "# Hello",
      "../alerts.yaml": "route:\n  receiver: pager\n",
      "../deploy.yaml": "kind: A\n---\nkind: B\n",
      "../chart.yaml": "name: {{ .Values.name }}\n",
      "../config/routes/web.yaml": "home: { path: / }\n",
      "../sims/faq.yaml": "name: faq\nprompt: Hours?\nattacks: []\n",
      "routes/brief.cases.yaml": "- { id: one, input: { topic: tea } }\n",
    };
    const paths = Object.keys(files).map((name) => join("modelrig", name));
    expect(await checked(files, ...paths)).toEqual({ code: 0, routes: [] });
    expect(await checked(files, ".")).toEqual({ code: 0, routes: ["brief"] });
  });

  test("a name is checked against routes that were not passed", async () => {
    const { code, stdout } = await validate({ "routes/old/copy.yml": routeText() }, "modelrig/routes/brief.yaml");
    expect(code).toBe(1);
    expect(stdout).toContain("is also the name of modelrig/routes/old/copy.yml");
  });

  test("--staged sees a deletion", async () => {
    const { root, path } = repository();
    const git = startRepository(root);
    expect(await runCli(["validate", "--staged"], { cwd: root })).toMatchObject({
      code: 0,
      stdout: "No route is affected.\n",
    });
    rmSync(path("routes/brief.json"));
    git("add", "-A");
    const { code, stdout } = await runCli(["validate", "--staged"], { cwd: root });
    expect(code).toBe(1);
    expect(stdout).toContain("route/missing-file");
  });
});

describe("nothing passes in silence", () => {
  test.each([
    [["modelrig/routes/breif.yaml"], "validate/not-found"],
    [["modelrig/routes/brief.yaml", "nowhere"], "validate/not-found"],
    [["docs"], "validate/no-routes"],
    [["--project", "nowhere"], "project/not-found"],
  ])("%j", async (args, error) => {
    const { code, stderr } = await validate({ "../docs/a.yaml": "title: a" }, ...args);
    expect(code).toBe(2);
    expect(stderr).toContain(error);
  });

  test("no project", async () => {
    expect((await runCli(["validate"], { cwd: tempFolder() })).code).toBe(2);
  });

  test.each([
    ["broken", "route: loose\ncandidates: [\n"],
    ["misspelled", routeText({ route: undefined, rout: "loose" })],
    ["UTF-16", Buffer.from(`\ufeff${routeText()}`, "utf16le")],
  ])("a %s route outside any project", async (_name, content) => {
    expect((await validate({ "../loose.yaml": content }, "loose.yaml")).code).toBe(1);
  });

  test("an empty file in routes/", async () => {
    expect((await validate({ "routes/new.yaml": "" })).code).toBe(1);
  });
});

describe("formats", () => {
  const hostile = withKeys({ '"a\\n::error::50%\\e[2J{0}"': "1" });

  test("a file's text stays text in the terminal", async () => {
    const { stdout } = await validate(hostile);
    expect(stdout).not.toContain("\u001b");
    expect(stdout).not.toMatch(/^::/m);
  });

  test("GitHub annotations take one line each", async () => {
    const lines = (await validate(hostile, "--format", "github")).stdout.trimEnd().split("\n");
    expect(lines).toHaveLength(2);
    expect(lines[0]).toMatch(
      /^::error file=modelrig\/routes\/brief.yaml,line=6,col=1,.*title=route\/unknown-key::unknown key `a%0A::error::50%25/,
    );
  });

  test("SARIF gives relative places, and fingerprints that survive a move down the file", async () => {
    const { root } = repository(LOOSENED);
    await runCli(["validate", "--out", "a.sarif", "--out", "a.json"], { cwd: root });
    const [run] = JSON.parse(readFileSync(join(root, "a.sarif"), "utf8")).runs;
    expect(run.tool.driver.rules).toMatchObject([{ id: "screen/loosened-tier" }]);
    expect(run.results[0].locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: "modelrig/routes/brief.yaml" },
      region: { startLine: 8, startColumn: 22, endColumn: 26 },
    });
    expect(JSON.parse(readFileSync(join(root, "a.json"), "utf8"))).toMatchObject({
      kind: "validate",
      version: 1,
      ok: false,
    });

    const moved = await validate(
      { "routes/brief.yaml": `# Note\n${LOOSENED["routes/brief.yaml"]}` },
      "--format",
      "sarif",
    );
    expect(JSON.parse(moved.stdout).runs[0].results[0].partialFingerprints).toEqual(run.results[0].partialFingerprints);
  });
});

test.each([
  ["route", "fixtures/routes/referral.letter.yaml"],
  ["rig", "fixtures/rig.yaml"],
])("the %s schema for editors is a valid schema, and tells a sound file from a bad one", (name, file) => {
  const schema = JSON.parse(readFileSync(join(ROOT, `dist/schemas/${name}.schema.json`), "utf8"));
  const isValid = new Ajv({ strict: false }).compile(schema);
  const value = parse(readFileSync(join(ROOT, file), "utf8"));
  expect([isValid(value), isValid({ ...value, extra: 1 })]).toEqual([true, false]);
});
