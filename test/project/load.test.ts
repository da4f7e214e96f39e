import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseSource } from "../../src/files/read-document.js";
import { loadProject } from "../../src/project/load-project.js";
import { findRoute, loadRoutes } from "../../src/project/load-routes.js";
import { phiPosture } from "../../src/project/phi-posture.js";
import { routeDigest } from "../../src/project/proof.js";
import { resolveRoute } from "../../src/project/resolve-route.js";
import { eligibleCandidates } from "../../src/project/route.js";
import { validate } from "../../src/project/validate/validate.js";
import { repository, routeText, withKeys } from "./project.js";

const routeWith = (keys: Record<string, string>) => repository(withKeys(keys)).route();

test("another letter case or quotes give the clean file's route", () => {
  const keys = {
    classification: "PHI",
    require: "[Zero_Retention]",
    mask: "{ mode: REDACT }",
    version: '"2"',
    screen: '{ mode: Enforce, threshold: "0.5", on: { untrusted: Block }, output: { canary: "true" } }',
  };
  const clean = Object.entries(keys).map(([key, value]) => [key, value.toLowerCase().replaceAll('"', "")]);
  expect(routeDigest(routeWith(keys))).toBe(routeDigest(routeWith(Object.fromEntries(clean))));
  expect(() => routeWith({ classification: "PHI" })).toThrow("a phi route needs mask");
  expect(() => routeWith({ screen: '{ mode: detect, threshold: "80" }' })).toThrow("must be <= 1");
  expect(() => routeWith({ version: '"1,000"' })).toThrow("must be a whole number");
});

test("an outsized route or rig.yaml is refused unparsed, and a long list of cases beside a route is let be", () => {
  const keys = Array.from({ length: 300_000 }, (_, index) => `k${index}: 1\n`).join("");
  const tooLarge = expect.objectContaining({ code: "file/too-large" });
  expect(repository({ "routes/brief.yaml": routeText() + keys }).route).toThrow(tooLarge);
  expect(repository({ "rig.yaml": keys }).route).toThrow(tooLarge);
  const { dir } = repository({ "routes/brief.cases.yaml": "- input: { topic: tides }\n".repeat(30_000) });
  expect(loadRoutes(loadProject(dir))).toHaveLength(1);
});

test("a bare route screens nothing, masks nothing and captures nothing", () => {
  expect(repository().route()).toMatchObject({
    screen: { mode: "off", detectors: [] },
    mask: { mode: "off", detectors: [] },
    capture: false,
    policy: { timeoutMs: 60_000, retries: { network: 2, content_invalid: 0 } },
  });
});

test("a screen always runs the patterns, with the default actions", () => {
  expect(routeWith({ screen: "{ mode: enforce, detectors: ['pii:ip@v1'] }", mask: "{ mode: redact }" })).toMatchObject({
    screen: { detectors: ["patterns@v1", "pii:ip@v1"], threshold: 0.8, on: { untrusted: "quarantine", semi: "flag" } },
    mask: { mode: "mask", detectors: ["ssn", "card", "email", "phone", "mrn", "ip"].map((name) => `pii:${name}@v1`) },
  });
});

test("grounding is legacy unless the route says otherwise", () => {
  expect(routeWith({ grounding: "{ query: news }" }).grounding?.assembly).toBe("legacy");
});

test("a zero-retention route uses only marked candidates, and captures nothing", () => {
  const route = routeWith({
    candidates: "[{ provider: openai, model: a }, { provider: ollama, model: b, zero_retention: true }]",
    require: "[zero_retention]",
    capture: "true",
  });
  expect(eligibleCandidates(route).map(({ id }) => id)).toEqual(["ollama/b"]);
  expect(route.capture).toBe(false);
});

test("a phi route loads exactly when it is masked, and has zero retention or a live sidecar", () => {
  for (const mask of ["off", "detect", "mask", "redact", "block"]) {
    for (const mode of ["off", "detect", "enforce"]) {
      for (const [zero, sidecar] of [
        [false, false],
        [false, true],
        [true, false],
        [true, true],
      ]) {
        const load = () =>
          routeWith({
            classification: "phi",
            mask: `{ mode: ${mask} }`,
            require: zero ? "[zero_retention]" : "[]",
            screen: `{ mode: ${mode}, ${sidecar ? "sidecar: { digest: a, endpoint: 'http://localhost:9' }" : ""} }`,
          });
        const mayLoad = !["off", "detect"].includes(mask) && (zero || (sidecar && mode !== "off"));
        if (mayLoad) expect(phiPosture(load()).restsOnSidecar).toBe(!zero);
        else expect(load).toThrow(/a phi route needs/);
      }
    }
  }
});

test("a file in the public ModelRig format loads, with an advisory for each key that does nothing", async () => {
  const { dir, route } = repository({
    ...withKeys({
      candidates: "\n  - provider: gemini\n    model: some-model",
      require: "[schema_conformant, trace_visible]",
      prefer: "[cost]",
      cache: "auto",
      repair: "{ max_repairs: 1 }",
      variants: "[{ name: terse, prompt_append: Be brief. }]",
      policy: "{ retries: { content_invalid: 3, cache_invalid: 1 }, timeout_ms: 90000, tier: flex, json: native }",
    }),
    "routes/brief.txt": "{{topic}}{{#unless capability.structured_native}} JSON only.{{/unless}}",
  });
  expect(route().policy.retries).toEqual({ content_invalid: 3, network: 0, capacity_shed: 0, timeout: 0, refusal: 0 });
  const [{ diagnostics }] = (await validate({ paths: [dir] })).routes;
  expect(diagnostics.map(({ code }) => code)).toEqual(Array(8).fill("route/no-effect"));
});

test.each<[string, (text: string) => string]>([
  ["a byte order mark", (text) => `\ufeff${text}`],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["a bracket in the first column", (text) => text.replace("[{", "[\n  {").replace("}]", "},\n]")],
  ["Windows paths", (text) => text.replaceAll("./", ".\\")],
  ["a YAML 1.1 directive", (text) => `%YAML 1.1\n---\n${text}`],
  ["a merge key", (text) => text.replace("version: 1", "<<: { version: 1 }")],
  ["JSON", (text) => JSON.stringify(parse(text), null, "\t")],
])("a route saved with %s is the same route", (_name, save) => {
  const text = routeText({ screen: "{ mode: off, on: { semi: block } }" });
  const [clean, saved] = [text, save(text)].map((each) => repository({ "routes/brief.yaml": each }).route());
  expect(routeDigest(saved)).toBe(routeDigest(clean));
});

test("one broken route stops the project from loading, but not another route from being found", () => {
  const { dir, path } = repository({ "routes/bad.yaml": routeText({ route: "bad", version: "zero" }) });
  const project = loadProject(dir);
  expect(() => loadRoutes(project)).toThrow(/bad.yaml:2/);
  expect(() => findRoute(project, "bad")).toThrow(/bad.yaml:2/);
  expect(findRoute(project, path("routes/brief.yaml"))).toEqual(findRoute(project, "brief"));
  expect(() => findRoute(project, "breif")).toThrow("did you mean `brief`?");
});

test("a shared name runs neither route", () => {
  expect(repository({ "routes/copy.yaml": routeText() }).route).toThrow(/also the name of/);
});

test("a project is found from the folder above it, and a bad rig.yaml is refused", () => {
  const { root, dir } = repository({ "rig.yaml": "moderator: ollama/tiny" });
  expect(loadProject(root)).toEqual({ dir, config: { moderator: "ollama/tiny" }, stateDir: join(root, ".modelrig") });
  expect(() => loadProject(repository({ "rig.yaml": "\nmoderater: builtin" }).dir)).toThrow(/rig.yaml:2.*moderator/);
  expect(() => loadProject(repository({ "rig.yaml": "", "rig.yml": "" }).dir)).toThrow(/Keep one/);
});

test("any value at any place in a route gives diagnostics, never a crash", () => {
  const full = parse(
    routeText({
      require: "[zero_retention]",
      prompt: "{ system: a, variables: [topic, { name: b, x-trust: untrusted }] }",
      policy: "{ retries: { network: 1 }, sampling: { top_p: 1 } }",
      grounding: "{ query: q, assembly: legacy }",
      classification: "phi",
      mask: "{ mode: mask }",
      screen:
        "{ mode: enforce, sources: { search: untrusted }, detectors: [sidecar], except: [a], on: { semi: flag }, output: { canary: true }, sidecar: { digest: a, endpoint: b } }",
      tools: "[{ name: a, input_schema: { type: object, properties: { a: { pattern: a, items: {} } } } }]",
    }),
  );
  const pathsIn = (value, path = []) => [
    path,
    ...(typeof value === "object"
      ? Object.entries(value).flatMap(([key, child]) => pathsIn(child, [...path, key]))
      : []),
  ];
  const anything = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(JSON.parse('{"__proto__":{"a":1}}'), { toString: 1 }, [null]),
  );
  const property = fc.property(fc.constantFrom(...pathsIn({ full }).slice(1)), anything, (path, value) => {
    const holder = structuredClone({ full });
    path.slice(0, -1).reduce((parent, step) => parent[step], holder)[path.at(-1)] = value;
    const document = parseSource(JSON.stringify(holder.full), "route.yaml");
    const { diagnostics } = resolveRoute(document, (file) => ({ file, text: "{}" }), {});
    expect(diagnostics.every(({ line, fix }) => line === 1 && fix !== "")).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});
