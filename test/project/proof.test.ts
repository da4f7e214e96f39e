import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readProofs, writeProof } from "../../src/project/proof.js";
import { validate } from "../../src/project/validate/validate.js";
import { EVIDENCE, type Files, repository, routeText } from "./project.js";

const grounded = (keys = {}) => ({ "routes/brief.yaml": routeText({ grounding: "{ query: news }", ...keys }) });
const SPOTLIT = { grounding: "{ query: news, assembly: spotlight }" };

/** The codes that `validate` gives after a bakeoff of the legacy route, and then these edits. */
async function codesAfter(evidence: object, edits: Files = {}) {
  const { dir, path, route } = repository(grounded());
  writeProof(route(), { ...EVIDENCE, ...evidence });
  for (const [name, content] of Object.entries(edits)) writeFileSync(path(name), content);
  return (await validate({ paths: [dir] })).routes[0].diagnostics.map(({ code }) => code).sort();
}

test("a proven route that is still legacy gets its own warning, until the flip is made", async () => {
  expect(await codesAfter({})).toEqual(["grounding/legacy-proven"]);
  expect(await codesAfter({}, grounded({ ...SPOTLIT, version: "2" }))).toEqual([]);
});

test.each(["inconclusive", "regressed"])("a verdict of %s proves nothing", async (verdict) => {
  expect(await codesAfter({ verdict })).toEqual(["grounding/legacy"]);
});

test("making a change that regressed is noticed", async () => {
  expect(await codesAfter({ verdict: "regressed" }, grounded(SPOTLIT))).toEqual(["proof/regressed"]);
});

test.each<[string, Files]>([
  ["prompt", { "routes/brief.txt": "Rhyme about {{topic}}.\n" }],
  ["schema", { "routes/brief.json": "{}" }],
  ["candidates", grounded({ candidates: "[{ provider: ollama, model: m }]" })],
  ["policy", grounded({ policy: "{ sampling: { temperature: 1 } }" })],
  ["screen", grounded({ screen: "{ mode: enforce }" })],
  ["query", grounded({ grounding: "{ query: gossip }" })],
])("a change of %s makes the proof stale", async (_name, edits) => {
  expect(await codesAfter({}, edits)).toEqual(["grounding/legacy", "proof/stale"]);
});

test("comments and line endings do not", async () => {
  const edits = {
    "routes/brief.yaml": `# Note\n${grounded()["routes/brief.yaml"]}`,
    "routes/brief.txt": "Write about {{topic}}.\r\n",
  };
  expect(await codesAfter({}, edits)).toEqual(["grounding/legacy-proven"]);
});

test.each([
  [{ kind: "model", model: "ollama/m" }, { candidates: "[{ provider: ollama, model: m }]" }],
  [
    { kind: "x-trust", variables: ["topic"] },
    { prompt: "{ system: ./brief.txt, variables: [{ name: topic, x-trust: untrusted }] }" },
  ],
])("the proof of %j survives that change", async (change, keys) => {
  expect(await codesAfter({ change }, grounded(keys))).toEqual(["grounding/legacy"]);
});

test("a new proof replaces that of the same change, and keeps the others", () => {
  const route = repository(grounded()).route();
  writeProof(route, EVIDENCE);
  writeProof(route, { ...EVIDENCE, change: { kind: "model", model: "ollama/m" } });
  writeProof(route, { ...EVIDENCE, cases: 300 });
  expect(readProofs(route.file)?.proofs).toMatchObject([{ change: { kind: "model" } }, { cases: 300 }]);
});

test("a newer format is neither read nor overwritten", () => {
  const route = repository({ "routes/brief.yaml.proof.json": '{ "kind": "modelrig-proof", "version": 2 }' }).route();
  expect(() => readProofs(route.file)).toThrow(/upgrade/);
  expect(() => writeProof(route, EVIDENCE)).toThrow(/upgrade/);
});
