import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mask as maskWith } from "../../src/detect/mask.js";
import { Placeholders } from "../../src/detect/placeholders.js";

const mask = (text, options = { detectors: ["safe-harbor@v1"] }) => maskWith(text, options);

const SEEDED = { seed: 7, numRuns: 500 };
const span = (type: string, start: number, end: number) => ({ type: `pii:${type}`, start, end, confidence: 0.9 });

describe("placeholders", () => {
  test("several values in a row leave no remnant", async () => {
    expect(await mask("mira@example.org, 312-867-4120, 536-22-8145")).toBe("[EMAIL], [PHONE], [SSN]");
  });

  test("one masker numbers distinct values, and remembers them from text to text", () => {
    const masker = new Placeholders();
    expect(masker.replace("Ann Bob Ann", [span("name", 8, 11), span("name", 0, 3), span("name", 4, 7)])).toBe(
      "[NAME] [NAME_2] [NAME]",
    );
    expect(masker.replace("Bob", [span("name", 0, 3)])).toBe("[NAME_2]");
    expect(new Placeholders().replace("Bob", [span("name", 0, 3)])).toBe("[NAME]");
  });

  test("overlapping spans give one mask over their union", () => {
    expect(new Placeholders().replace("Paid 4012 8888 8888 1881.com", [span("card", 5, 24), span("url", 20, 28)])).toBe(
      "Paid [CARD]",
    );
  });

  test("exactly the characters under some span are removed", () => {
    const text = "abcdefghijklmnopqrstuvwxyz";
    const spans = fc.array(fc.tuple(fc.nat(25), fc.integer({ min: 1, max: 6 })));
    const property = fc.property(spans, (pairs) => {
      const given = pairs.map(([start, length]) => span("name", start, Math.min(26, start + length)));
      const kept = [...text].filter((_, at) => !given.some(({ start, end }) => start <= at && at < end));
      expect(new Placeholders().replace(text, given).replace(/\[NAME(?:_\d+)?\]/g, "")).toBe(kept.join(""));
    });
    fc.assert(property, SEEDED);
  });

  test("bytes, and a list with no PII detector, are refused and not passed through", async () => {
    await expect(mask(Buffer.from("536-22-8145"))).rejects.toThrow(TypeError);
    await expect(mask("536-22-8145", { detectors: ["patterns@v1"] })).rejects.toMatchObject({
      code: "mask/no-detector",
    });
  });
});

describe("JSON", () => {
  test.each([
    [
      String.raw`{"m":"to \"mira@example.org\"\n536-22-8145","id":12345678901234567891}`,
      String.raw`{"m":"to \"[EMAIL]\"\n[SSN]","id":12345678901234567891}`,
    ],
    [String.raw`{"m":"hi\njos\u00e9\u0040example.org\t"}`, String.raw`{"m":"hi\n[EMAIL]\t"}`],
    [String.raw`{"u":"https:\/\/example.org\/a\\"}`, String.raw`{"u":"[URL]\\"}`],
    ['{"mrn": 4829137, "age":93,"n":4829}', '{"mrn": "[MRN]", "age":"[DATE]","n":4829}'],
    ['{"patientMRN":"A48291","date_of_birth":19580304}', '{"patientMRN":"[MRN]","date_of_birth":"[DATE]"}'],
    ['{"patient": {\n    "id": "48291"\n}}', '{"patient": {\n    "id": "[MRN]"\n}}'],
    ['{"mrns":[4829137, 5550912]}', '{"mrns":["[MRN]", "[MRN_2]"]}'],
    ['{"system":"urn:mrn","value":"4829137"}', '{"system":"urn:mrn","value":"[MRN]"}'],
    ["[1,4012888888881881]", '[1,"[CARD]"]'],
    ['{"a@example.org":1,"b@example.org":2}', '{"[EMAIL]":1,"[EMAIL_2]":2}'],
    [
      String.raw`{"body":"{\"mrn\":4829137,\"m\":\"a\\n536-22-8145\"}"}`,
      String.raw`{"body":"{\"mrn\":\"[MRN]\",\"m\":\"a\\n[SSN]\"}"}`,
    ],
    ['INFO saved {"zip":55802} in 3 ms\n{"zip":55803}', 'INFO saved {"zip":"[ZIP]"} in 3 ms\n{"zip":"[ZIP_2]"}'],
    [String.raw`{"file":"ward,mrn\neast,4829137\n"}`, String.raw`{"file":"ward,mrn\neast,[MRN]\n"}`],
  ])("%s", async (text, masked) => {
    expect(await mask(text)).toBe(masked);
  });

  test("stays valid wherever a sidecar puts its spans", () => {
    const value = fc.oneof(fc.array(fc.jsonValue({ stringUnit: "binary-ascii" })), fc.string({ unit: "binary-ascii" }));
    const places = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 12 })));
    const property = fc.property(value, places, fc.constantFrom(0, 2), (json, pairs, indent) => {
      const text = JSON.stringify(json, null, indent);
      const spans = pairs.map(([at, length]) =>
        span("name", at % text.length, Math.min(text.length, (at % text.length) + length)),
      );
      JSON.parse(new Placeholders().replace(text, spans));
    });
    fc.assert(property, { ...SEEDED, numRuns: 3_000 });
  });

  test("masking serialised text gives the serialised form of the masked text", async () => {
    const pieces = ["mira@example.org", "536-22-8145", "MRN 4829137", "4/12/23", "2001:db8::1", "é", "🎉", "note"];
    const piece = fc.tuple(fc.constantFrom(...pieces), fc.constantFrom("\n", "\t", '" ', " \\ ", "\r\n", " \u0001"));
    const property = fc.asyncProperty(fc.array(piece), async (parts) => {
      const text = parts.flat().join("");
      const ascii = JSON.stringify({ text }).replace(
        /[^ -~]/g,
        (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
      );
      expect(JSON.parse(await mask(ascii)).text).toBe(await mask(text));
    });
    await fc.assert(property, SEEDED);
  });
});

describe("tables", () => {
  test.each([",", ";", "\t", "|"])("a header labels its column, with %j between cells", async (delimiter) => {
    const table = (rows) => `\ufeffExport\r\n${rows.map((row) => row.join(delimiter)).join("\r\n")}\r\n`;
    const header = ["MRN", "note", "Date of Birth", "visits", "Age (years)"];
    const note = `"left${delimiter} then ""came""\nback"`;
    const text = table([header, ["4829137", note, "19580304", "48213", "67"], [""], ['"AB-5550"', "", "", "12", "93"]]);
    expect(await mask(text)).toBe(
      table([header, ["[MRN]", note, "[DATE]", "48213", "67"], [""], ['"[MRN_2]"', "", "", "12", "[DATE_2]"]]),
    );
  });

  test.each([
    ["a title row with delimiters", "Ward export,,\n,,\nward,mrn,visits\n4410,«»,12345\n"],
    ["CR line ends", "ward,mrn,visits\r4410,«»,12345\r"],
    ["a delimiter in a quoted header", '"last, first",mrn,total_2023\n"Holt, M",«»,12345\n'],
    ["a blank line under the header", "ward,mrn,visits\n\n4410,«»,12345\n"],
    ["a second table", "zip,ward,visits\n,4410,12345\n\nward,mrn,dob\n44100,«»,\n"],
  ])("the column is still found with %s", async (_, table) => {
    expect(await mask(table.replace("«»", "4829137"))).toBe(table.replace("«»", "[MRN]"));
  });

  test("Markdown tables and single columns are read too", async () => {
    expect(await mask("| ward | MRN |\n|---|---|\n| 4410 | 4829137 |")).toBe(
      "| ward | MRN |\n|---|---|\n| 4410 | [MRN] |",
    );
    expect(await mask("mrn\n4829137\n5550912\n")).toBe("mrn\n[MRN]\n[MRN_2]\n");
  });

  test("an HL7 v2 patient segment labels its fields by position", async () => {
    const segment = (mrn, born, zip, phone, account, ssn) =>
      `EVN|A01\rPID|1||${mrn}^^^HOSP^MR||HOLT^MIRA||${born}|F|||^^^MN^${zip}||${phone}|||||${account}|${ssn}\rPV1|1|I|4410`;
    expect(await mask(segment(4829137, 19580304, 55802, 2185550142, "AC48213", 536228145))).toBe(
      segment("[MRN]", "[DATE]", "[ZIP]", "[PHONE]", "[ACCOUNT]", "[SSN]"),
    );
  });

  test("a URL ends with its cell", async () => {
    const masked = await mask(
      'a,b,c\nhttps://example.org/1,https://example.org/2,kept\n"https://example.org/@1,2",x,y\n',
    );
    expect(parse(masked).slice(1)).toEqual([
      ["[URL]", "[URL_2]", "kept"],
      ["[URL_3]", "x", "y"],
    ]);
  });
});
