import { parse as parseCsv } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { detect } from "../../src/detect/detect.js";
import { createMasker, mask } from "../../src/detect/mask.js";
import { Placeholders } from "../../src/detect/placeholders.js";
import { createSidecar } from "../../src/detect/sidecar.js";
import { readMarked } from "./marked.js";
import { stubSidecar } from "./stub-sidecar.js";

const DOCUMENTS = readMarked(new URL("formats.txt", import.meta.url));
const delimiters = (text) => text.replace(/[^|^~<>\t]/g, "");

describe.each(DOCUMENTS)("$name", ({ name, text, spans, keep }) => {
  test("loses its identifiers, and keeps its codes and values", async () => {
    const isMasked = new Uint8Array(text.length);
    for (const { start, end } of await detect(text, { detectors: ["phi@v1"] })) isMasked.fill(1, start, end);
    const leaks = ({ start, value }) =>
      value.split("").some((unit, at) => /[\p{L}\d]/u.test(unit) && !isMasked[start + at]);
    expect(spans.filter(leaks)).toEqual([]);
    expect(keep.filter(({ start, end }) => isMasked.subarray(start, end).includes(1))).toEqual([]);
  });

  test("keeps its shape, with either line ending, and is restored whole", async () => {
    const masker = createMasker();
    const masked = await masker.mask(text);
    if (name.endsWith(".json")) JSON.parse(masked);
    if (name === "roster.csv") expect(parseCsv(masked).map((row) => row.length)).toEqual([7, 7, 7]);
    if (!name.startsWith("dicom")) expect(delimiters(masked)).toBe(delimiters(text));
    // The log line is a URL, and nothing is restored inside one.
    expect(masker.restore(masked)).toBe(name === "request.log" ? masked : text);
    expect((await mask(text.replaceAll("\n", "\r\n"))).replaceAll("\r\n", "\n")).toBe(masked);
  });
});

test.each([
  ["ssn \x1b[1m612-44-9071\x1b[0m", "ssn \x1b[1m[SSN]\x1b[0m"],
  ["tel=%2B14158672210&n=2", "tel=[PHONE]&n=2"],
  ["<p>Dr. O&#39;Brien&nbsp;agrees</p>", "<p>[NAME]&nbsp;agrees</p>"],
  [`data: ${btoa("SSN is 612-44-9071 today")} ok`, "data: [SSN] ok"],
  ["RTC 12/15. LMP 4/2. my appt is dec 9. 92F", "RTC [DATE]. LMP [DATE_2]. my appt is [DATE_3]. [DATE_4]F"],
  ["Biopsy 3/14, seen in March. She is 94.", "Biopsy [DATE], seen in [DATE_2]. She is [DATE_3]."],
  ["867-4120 (home)", "[PHONE] (home)"],
  ["you can reach me after six at 867-4120", "you can reach me after six at [PHONE]"],
  ["card 501800000009, or card 378282246310004", "card [CARD], or card [CARD_2]"],
  ["Old MRN [MRN]. New MRN 4471902", "Old MRN [MRN]. New MRN [MRN_2]"],
  ["Mr. Foley has a Foley catheter. Foley walks daily.", "[NAME] has a Foley catheter. [NAME_2] walks daily."],
])("masks %j", async (text, masked) => {
  expect(await mask(text)).toBe(masked);
});

test.each([
  "Tribenzor 20/5/12.5 mg",
  "Exforge 5/10/20 daily",
  "Start Vytorin on 10/20 mg",
  "Apgars 7/8/10",
  "heparin 500-750-1000 units",
  "pain from 8/10 to 3/10, MoCA 12/30, H/H 9/27, 2/6 murmur",
  "glucose 182 mg/dL (70-105)",
  "**To address:** Update your settings.",
  "T 98F, fever to 101F",
  "B12 232-1245 pg/mL",
  '{"system":"http://loinc.org","code":"2345-7"}',
  "Wilson's disease, a positive Babinski sign, and a Glasgow Coma Scale of 14",
  "interface Patient {\n  firstName: string;\n  address: Address;\n}\nfirst_name = row.get('first_name')",
  '{"name":"left-pad","address":"0x7ffe","family":"sans-serif"}',
])("leaves %j alone", async (text) => {
  expect(await mask(text)).toBe(text);
});

test.each([
  ["PID|1||x||HOLT^MIRA|F", "HOLT^MIRA|F", "PID|1||x||[NAME]^[NAME_2]|[NAME_3]"],
  ["a, b, c\nHolt, Mira, 3\n", "Holt, Mira", "a, b, c\n[NAME], [NAME_2], 3\n"],
  ['a,b\n"Holt, Mira",3\n', 'Holt, Mira",3', 'a,b\n"[NAME]",[NAME_2]\n'],
  ["<b>Mira</b> Holt", "Mira</b> Holt", "<b>[NAME]</b> [NAME_2]"],
])("a sidecar's span across the delimiters of %j keeps them", async (text, found, masked) => {
  const start = text.indexOf(found);
  const { endpoint } = await stubSidecar(() => ({
    spans: [{ start, end: start + found.length, type: "name", confidence: 1 }],
  }));
  const spans = await createSidecar({ digest: "a", endpoint, timeoutMs: 20_000 }).scan(text, {
    source: "variable",
    tier: "semi",
  });
  expect(new Placeholders().replace(text, spans)).toBe(masked);
});

// A quadratic scan of these would outlast the test runner's limit.
test.each(["Mira ", "name: ", "<a>", '{"name":[', "PID|", "To: a <", "1 Oak ", "(0010,0010) ", "Name  MRN\n"])(
  "finds a name after 60,000 characters of %j",
  async (unit) => {
    expect(await mask(`${unit.repeat(60_000 / unit.length)}\n\nShe saw Dr. Okafor today`)).toMatch(
      /saw \[NAME\w*\] today$/,
    );
  },
);
