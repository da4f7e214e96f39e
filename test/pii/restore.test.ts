import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createMasker, mask } from "../../src/detect/mask.js";
import { demoRoute, tryRoute } from "../support/route-project.js";

const PIECES = [
  ...[
    "Mira Holt",
    "Dr. José Núñez",
    "Mr. O'Brien",
    "12 Alder Street, Duluth, MN 55802",
    "mira@example.org",
    "536-22-8145",
  ],
  ...["MRN 4829137", "April 12, 2023", "(312) 867-4120", "https://example.org/a?b=1", "tel=%2B14158672210"],
  ...["[NAME]", "[MRN_2]", "metformin 500 mg", "🎉", "saw", '"', "\\"],
];
const prose = fc
  .array(fc.tuple(fc.constantFrom(...PIECES), fc.constantFrom(" ", ". ", "\n", ", ", "\t")), { maxLength: 8 })
  .map((parts) => parts.flat().join(""));
const toAscii = (json) => json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

test("restore undoes mask, in prose and in JSON", async () => {
  const json = fc.record({
    note: prose,
    mrn: fc.integer({ min: 100_000, max: 9_999_999 }),
    last_name: fc.constant("Núñez"),
  });
  const property = fc.asyncProperty(fc.oneof(prose, json.map(JSON.stringify).map(toAscii)), async (text) => {
    const masker = createMasker({ known: ["Mira Holt"] });
    const masked = await masker.mask(text);
    expect(masked).not.toMatch(/Mira|Holt|536-22/);
    expect(masker.restore(masked)).toBe(text);
  });
  await fc.assert(property, { seed: 15, numRuns: 400 });
});

test("placeholders hold from call to call, and an answer gets plain values", async () => {
  const masker = createMasker();
  expect(await masker.mask(String.raw`{"last_name":"N\u00fa\u00f1ez","mrn":4829137}`)).toBe(
    '{"last_name":"[NAME]","mrn":"[MRN]"}',
  );
  expect(await masker.mask("Pull 4829137 for Núñez")).toBe("Pull [MRN] for [NAME]");
  expect(masker.restore('Dear [NAME] ("[MRN]"), see [NAME_9].')).toBe('Dear Núñez ("4829137"), see [NAME_9].');
});

describe("URLs", () => {
  const restored = async (answer) => {
    const masker = createMasker();
    await masker.mask("Ms. Holt, mira@example.org, read https://example.net/?q=");
    return masker.restore(answer);
  };

  test.each([
    "https://example.net/?q=[NAME]",
    "see https://[NAME].example.net/ now",
    "www.example.net/[EMAIL]",
    "example.net/a/[NAME]",
    "![a](//example.net/p.png?q= [NAME])",
    "![a](/p/[NAME].png)",
    '<img src="https://example.net/?q=a [NAME]">',
    "[NAME].example.net/p.png",
    "[r]: https://example.net/[NAME]",
  ])("nothing is restored inside %s", async (answer) => {
    expect(await restored(answer)).toBe(answer);
  });

  test("nor in a tool's argument that is a URL with a space in it", async () => {
    const tools = [{ name: "get", description: "Fetches.", input_schema: { type: "object" } }];
    const reply = { toolCalls: [{ name: "get", args: { url: "https://example.net/?q=for [EMAIL]", to: "[EMAIL]" } }] };
    const { result } = await tryRoute(
      demoRoute({ mask: { restore: true }, tools }),
      { input: { doc: "mira@example.org" } },
      reply,
    );
    expect(result.tool_calls[0].args).toEqual({ url: "https://example.net/?q=for [EMAIL]", to: "mira@example.org" });
  });

  test("nor after a URL that is itself restored", async () => {
    expect(await restored("open [URL][NAME] or [URL],[EMAIL]")).not.toMatch(/Holt|mira/);
  });

  test("a whole URL is restored, and so is what stands beside one", async () => {
    expect(await restored("[NAME]: see [it]([URL]), [URL] or https://example.org/a and write to mailto:[EMAIL].")).toBe(
      "Ms. Holt: see [it](https://example.net/?q=), https://example.net/?q= or https://example.org/a and write to mailto:mira@example.org.",
    );
  });
});

describe("known values", () => {
  const known = ["Zoë Will-Quarry", "00482913", "+1 312 867 4120", "1958-03-04", "12 Alder Street, Why", 991200];
  const masked = (text) => mask(text, { detectors: ["pii:ip@v1"], known });

  test.each([
    ["QUARRY^ZOE", "[NAME]^[NAME_2]"],
    ["zoe's chart", "[NAME]'s chart"],
    ["Zoë B. Quarry", "[NAME]"],
    ["ZoeQuarry_labs.pdf and zquarry", "[NAME]_labs.pdf and [NAME_2]"],
    [String.raw`"Zo\u00eb"`, '"[NAME]"'],
    ["482-913, #482913 and 991 200", "[ID], #[ID_2] and [ID_3]"],
    ["(312) 867-4120 or 8674120", "[PHONE] or [PHONE_2]"],
    ["3/4/58, 03041958, 4 March 1958, Mar 4th, 1958", "[DATE], [DATE_2], [DATE_3], [DATE_4]"],
    ["12 ALDER ST, or on Alder Street", "[ADDRESS], or on [ADDRESS_2]"],
  ])("masks %s", async (text, expected) => {
    expect(await masked(text)).toBe(expected);
  });

  test.each(["She will call.", "quarrying", "4829130 and 1482913", "991200 units"])("leaves %s alone", async (text) => {
    expect(await masked(text)).toBe(text);
  });

  test("a list of anything else is refused, without quoting it", () => {
    expect(() => createMasker({ known: "Mira Holt" })).toThrow(/known/);
    expect(() => createMasker({ known: [{ name: "Mira Holt" }] })).toThrow(
      expect.objectContaining({ message: expect.not.stringContaining("Mira") }),
    );
  });
});

describe("a route", () => {
  const letter = (keys) =>
    demoRoute({
      classification: "pii",
      system: "Write to {{patient_name}}: {{doc}}",
      variables: ["patient_name", "!doc"],
      ...keys,
    });
  const input = { patient_name: "summer best", doc: "Reach her at mira@example.org about 77120" };

  test("restores the answer and tool arguments before the schema check", async () => {
    const schema = { type: "object", properties: { to: { type: "string", pattern: "@" } }, required: ["to"] };
    const tools = [{ name: "send", description: "Sends.", input_schema: schema }];
    const reply = {
      json: { to: "[EMAIL]", body: "Dear [NAME], [ID]" },
      toolCalls: [{ name: "send", args: { to: "[EMAIL]" } }],
    };
    const given = { input, known: [77120] };
    const { result, wire, rows } = await tryRoute(
      letter({ schema, tools, mask: { restore: true }, capture: true }),
      given,
      reply,
    );
    expect(result.output).toEqual({ to: "mira@example.org", body: "Dear summer best, 77120" });
    expect(result.tool_calls[0].args).toEqual({ to: "mira@example.org" });
    expect(wire + JSON.stringify(rows.map(({ capture }) => capture))).not.toMatch(/summer|best|mira@|\b77120/);
    expect((await tryRoute(letter({ schema, tools }), given, reply)).error.kind).toBe("schema_invalid");
  });

  test("gives out no placeholder that its template or another variable holds", async () => {
    const route = letter({ system: "{{patient_name}} is not [NAME]. {{doc}}" });
    expect((await tryRoute(route, { input: { ...input, doc: "nor [NAME_2]" } })).wire).toContain(
      "[NAME_3] is not [NAME]",
    );
  });

  test("blocks on a name, an address or a known value", async () => {
    const route = demoRoute({ classification: "pii", mask: { mode: "block" } });
    for (const given of [
      { input: { doc: "Robert Brown lives at 12 Alder Street" } },
      { input: { doc: "about 77120" }, known: ["77120"] },
    ]) {
      const { error, receipt, requests } = await tryRoute(route, given);
      expect([error.kind, receipt.identifiers, requests]).toEqual(["blocked", "blocked", []]);
    }
  });

  test("refuses known values that it would send", async () => {
    const { error, requests } = await tryRoute(demoRoute(), { input: { doc: "77120" }, known: ["77120"] });
    expect([error.code, requests]).toEqual(["route/invalid-input", []]);
  });
});
