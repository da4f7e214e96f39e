import fc from "fast-check";
import { expect, test } from "vitest";
import { nameSidecar } from "../run/loopback.js";
import { blocksOf, demoRoute, inTags, tryRoute } from "../support/route-project.js";

const SSN = "536-22-8145";
const masking = (keys = {}) => demoRoute({ mask: { mode: "mask" }, ...keys });
const sent = async (route, doc) => blocksOf((await tryRoute(route, { input: { doc } })).requests[0])[0].content;

test.each(["legacy", "spotlight"])("masks every source and the query, but not the template (%s)", async (assembly) => {
  const route = masking({
    system: "Write to desk@example.com about {{who}}: {{doc}}",
    variables: ["who", "!doc"],
    grounding: { query: "{{who}} {{doc}}", assembly },
  });
  const queries = [];
  const result = { url: "https://example.org/?u=mira@example.org", title: `SSN ${SSN}`, content: "312-867-4120" };
  const search = async (query) => queries.push(query) && [result];
  const given = {
    input: { who: "mira@example.org", doc: SSN },
    toolResults: [{ ssn: SSN }],
    proxyUser: "bo@example.org",
  };
  const { wire, receipt } = await tryRoute(route, given, "ok", { search });
  expect(queries).toEqual(["[EMAIL] [SSN]"]);
  expect(wire).not.toMatch(/mira|bo@|-8145|-4120/);
  expect(wire).toContain("Write to desk@example.com about [EMAIL]");
  expect(receipt).toMatchObject({
    mode: "off",
    mask: "mask",
    identifiers: "masked",
    action: "none",
    risk_bucket: "none",
  });
  expect(receipt.findings.filter(({ type }) => type === "pii:ssn").map(({ source, count }) => [source, count])).toEqual(
    [
      ["search", 1],
      ["tool_result", 1],
      ["variable", 1],
    ],
  );
});

test.each([undefined, { mode: "detect" }, { mode: "enforce" }])("block and detect work under %j", async (screen) => {
  const given = { input: { doc: `SSN ${SSN}` } };
  const blocked = await tryRoute(demoRoute({ mask: { mode: "block" }, screen }), given);
  expect([blocked.error.kind, blocked.receipt.action, blocked.requests]).toEqual(["blocked", "block", []]);
  expect(
    (await tryRoute(demoRoute({ mask: { mode: "block" }, screen }), { input: { doc: "hi" } })).error,
  ).toBeUndefined();
  const counted = await tryRoute(demoRoute({ mask: { mode: "detect" }, screen }), given);
  expect(counted.wire).toContain(SSN);
  expect(counted.receipt.findings).toEqual([{ detector: "pii:ssn@v1", type: "pii:ssn", source: "variable", count: 1 }]);
});

test("an identifier takes no `screen.on` action, and a Safe Harbor detector runs only when listed", async () => {
  const screen = { mode: "enforce", on: { untrusted: "block" } };
  const doc = "Seen on 03/14/2024 from 203.0.113.9";
  expect(await sent(masking({ screen }), doc)).toBe(doc);
  expect(await sent(masking({ screen: { ...screen, detectors: ["pii:date@v1"] } }), doc)).toBe(
    "Seen on [DATE] from 203.0.113.9",
  );
  const unmasked = await tryRoute(demoRoute({ screen: { ...screen, detectors: ["safe-harbor@v1"] } }), {
    input: { doc },
  });
  expect([unmasked.receipt.identifiers, unmasked.wire.includes(doc)]).toEqual(["sent", true]);
});

test("JSON stays valid, with its other bytes intact", async () => {
  const doc = String.raw`{"m":"to \"mira@example.org\"\n${SSN}","id":12345678901234567891}`;
  expect(await sent(masking(), doc)).toBe(String.raw`{"m":"to \"[EMAIL]\"\n[SSN]","id":12345678901234567891}`);
});

test.each([["!doc"], ["doc"]])("tag characters cannot hide an identifier in %s", (variable) => {
  const route = masking({ variables: [variable] });
  return fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: SSN.length - 1 }), async (at) => {
      const { wire } = await tryRoute(route, { input: { doc: SSN.slice(0, at) + inTags("z") + SSN.slice(at) } });
      expect(wire).toContain("[SSN]");
    }),
    { seed: 3, numRuns: 30 },
  );
});

test("semi text with no identifier keeps every byte", async () => {
  const doc = `Go \u{1F3F4}${inTags("gbsct")}\u{E007F} \u{1F469}\u200D\u{1F52C}`;
  const { requests } = await tryRoute(masking({ variables: ["doc"] }), { input: { doc } });
  expect(requests[0].system).toBe(`Summarise ${doc}`);
});

test.each([
  ["{{a}}-{{b}}", { a: "536-22", b: 8145 }, "[SSN]-[SSN_2]"],
  ["MRN: {{a}}, ward {{b}}", { a: "4821937", b: "C" }, "MRN: [MRN], ward C"],
  ["{{a}}@{{b}}", { a: "mira", b: "example.org" }, "[EMAIL]@[EMAIL_2]"],
])("masks an identifier that only rendering forms: %s", async (system, input, masked) => {
  const { requests } = await tryRoute(masking({ system, variables: ["a", "b"] }), { input });
  expect(requests[0].system).toBe(masked);
});

test.each([
  ["mrn", "00482913", "[MRN]"],
  ["dob", "03041958", "[DATE]"],
  ["patient_phone2", 3128674120, "[PHONE]"],
  ["memberId", "XQZ99120034", "[HEALTH_PLAN]"],
  ["order", "00482913", "00482913"],
  ["age", 41, "41"],
])("a variable's name is a label for its value: %s", async (name, value, masked) => {
  const screen = { mode: "enforce", detectors: ["safe-harbor@v1"] };
  const route = masking({ system: `About {{${name}}}`, variables: [`!${name}`], screen });
  const { requests } = await tryRoute(route, { input: { [name]: value } });
  expect(blocksOf(requests[0])[0].content).toBe(masked);
});

test("a value masked in one place is masked in all: other variables, the query and later results", async () => {
  const route = masking({ system: "{{id}} {{doc}}", variables: ["id", "!doc"], grounding: { query: "labs {{id}}" } });
  const queries = [];
  const search = async (query) =>
    queries.push(query) && [{ url: "", title: "", content: "Case 4821937, lot 48219370" }];
  const { wire } = await tryRoute(route, { input: { id: "4821937", doc: "MRN: 4821937" } }, "ok", { search });
  expect(queries).toEqual(["labs [MRN]"]);
  expect(wire).toContain("Case [MRN], lot 48219370");
  expect(wire).not.toMatch(/4821937\b/);
});

test("only the sidecar sees text unmasked, and its spans are masked wherever they lie", async () => {
  const server = await nameSidecar();
  const route = masking({ screen: { mode: "enforce", sidecar: { digest: "img-1", endpoint: server.url } } });
  const { requests, receipt } = await tryRoute(route, { input: { doc: `🎉🎉 Mira Holt called, ${SSN}` } });
  expect(JSON.parse(server.requests[0].raw)).toEqual({
    text: `🎉🎉 Mira Holt called, ${SSN}`,
    source: "variable",
    tier: "untrusted",
  });
  expect(blocksOf(requests[0])[0].content).toBe("🎉🎉 [NAME] called, [SSN]");
  expect(receipt.findings).toContainEqual({
    detector: "sidecar:img-1",
    type: "pii:name",
    source: "variable",
    count: 1,
  });
  const filler = "word ".repeat(1_000);
  expect(await sent(route, `${filler}Mira Holt left`)).toBe(`${filler}[NAME] left`);
});
