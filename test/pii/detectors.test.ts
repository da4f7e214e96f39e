import { describe, expect, test } from "vitest";
import { detect } from "../../src/detect/detect.js";
import { mask as maskWith } from "../../src/detect/mask.js";

// Names and places have their own tests.
const mask = (text, options = { detectors: ["safe-harbor@v1"] }) => maskWith(text, options);

/** In each row, «» marks what must be replaced. Nothing else may change. */
const FOUND = {
  SSN: [
    "SSN «536-22-8145».",
    "The form shows «536\u201122\u20118145».",
    "It reads «536 22 8145» here",
    "social security number is «536228145»",
    "SSN: «987-65-4321»",
    "SSN«536228145»",
    "ssn «XXX-XX-8145»",
    "SSN ending in «8145»",
    "«５３６－２２－８１４５»",
    "\u200b«536-2\u200b2-81\u{e0041}45»\u200b",
  ],
  CARD: [
    "Paid with «4012 8888 8888 1881» 12/29",
    "«4012-8888-8888-1881»",
    "«4012888888881881»,",
    "«3782 822463 10005»",
    "«5555 5555 5555 4444» 737",
    "card number «1234 5678 9012 3456»",
    "the card ending in «1881»",
  ],
  EMAIL: [
    "Write to «josé.núñez@example.org».",
    "<«mira+lab@mail.example.co.uk»>",
    "'«sean.o'rourke@example.org»'",
    "请联系«mira@example.org»谢谢",
    "«иван@пример.рф»",
    "to=«mira%40example.org»&x=1",
    "«mira [at] example [dot] org»",
  ],
  PHONE: [
    "«312-867-4120»",
    "Ring «(312) 867-4120 ext. 12».",
    "«1-800-555-0142»",
    "«312.867.4120»",
    "«+44 20 7946 0958», or write",
    "«+44 (0)20 7946 0958»",
    "(«+4930901820»)",
    "«+33 6 39 98 12 34».",
    "«(+44) 20 7946 0958»",
    "«0044 20 7946 0958»",
    "«07700 900123»",
    "«(02) 9876 5432»",
    "«06 39 98 12 34»",
    "Tel: «3128674120»",
    "call «555-0142»",
  ],
  FAX: ["Fax: «312-867-4120»", "fax the signed form to «3128674120»"],
  MRN: [
    "CSN «1029384756»",
    "MRN: «00482913».",
    "(MRN «UCSF-20210930-567»)",
    "MRN-«482913»",
    "Medical Record Number (MRN): «4829137»",
    "His MRN, «4829137», changed",
    "<td>MRN</td><td>«4829137»</td>",
    "mrn «20230412»",
    "MRN: «536-22-8145»",
    "**MRN:** «A482913B» seen today",
    "med rec «#48291377»",
    "The MRN for Mira Holt is «4829137».",
    "<mrn>«4829137»</mrn>",
    "patient ID «AB 482913»",
    "MRN «4829137» 45 y/o",
    "NHS number «943 476 5919»",
  ],
  DATE: [
    "F/u Tues «3/18» at 10:30",
    "on «April 12, 2023».",
    "«Apr. 2nd '23»",
    "«12th of April 2023»",
    "«12-Apr-2023»",
    "«12APR23»",
    "«4/12/23»",
    "«31.12.2023»",
    "«2023-04-12T08:15:00Z»",
    "scan_«2023-04-12».pdf",
    "since «March 2021»",
    "seen on «4/12»",
    "DOB «03041958»",
    "«2023年4月12日»",
    "the «fifth of March»",
    "seen «last July»",
    "a «92»-year-old",
    "aged «104»",
    "she is «ninety-two» years old",
    "born in «1931»",
  ],
  ZIP: ["Duluth, MN «55802»", "ZIP code: «02139»", "Boise, ID «83702-1234»", "postcode «SW1A 1AA»"],
  HEALTH_PLAN: ["Grp «004512A»", "Member ID «XJH482913770»", "her insurance is «HP-482913»", "«1EG4-TE5-MK73»"],
  ACCOUNT: [
    "FIN: «000123456789»",
    "Claim # «88812345601»",
    "Acct# «48291377»",
    "to «DE89 3704 0044 0532 0130 00» today",
    "«GB82WEST12345698765432»",
    "«BE68 5390 0754 7034» BIC",
    "routing number «021000021»",
  ],
  LICENSE: ["driver's license «D482-9137-7001»", "NPI «1234567893»", "signed «AB1234563»"],
  VEHICLE: ["a van, «1G4AH59H45G118341»", "license plate «7ABC123»", "number plate «AB12 CDE»"],
  DEVICE: [
    "«(01)51022222233336(17)290430(21)A1234»",
    "S/N «PJN482913H»",
    "UDI «+H123456789/$$420020216A1»",
    "«a4:5e:60:c2:11:0f»",
    "«A4-5E-60-C2-11-0F»",
  ],
  URL: [
    "See «https://example.org/p/48?x=1&y=2».",
    "[page](«https://example.org/wiki/Holt_(name)»)",
    "«www.example.org», then",
    "at «example.org/diary/12»",
  ],
  IP: [
    "from «203.0.113.9».",
    "«203.0.113.9»:8080",
    "«2001:db8::8a2e:370:7334»",
    "addr:«fe80::1»",
    "[«::ffff:203.0.113.9»]",
  ],
};

const NEAR_MISSES = [
  "O2 sat 9/10, fin 2024",
  '{"created":1767225600009}',
  "550e8400-e29b-41d4-a716-446655440000",
  "12345678-4012-8888-8888-188112345678",
  "ISBN 978-0-306-40615-7",
  "ISBN 0-306-40615-2",
  "logo@2x.png",
  "left-pad@1.3.0",
  "version 4.2.1.7",
  "256.1.1.1 and 1.2.3.4.5",
  "4012 8888 8888 1882",
  "DE89 3704 0044 0532 0130 01",
  "1G4AH59H55G118341",
  "AB1234564",
  "(01)51022222233337",
  "000-12-3456 and 666-12-3456",
  "An 89-year-old, diagnosed in 2021, BP 120/80, pain 7/10.",
  "Take 1/2 tablet; up to 5 may be needed.",
  "Cache-Control: max-age=100",
  "The 2023-2024 policy covers 20 visits.",
  "These costs account for 48213 of the total.",
  "Order ID 48213",
  "Social Security in 1935",
  "Apache License 2.0",
  "A hotel 4829137 miles away",
  "items[1::2] and Face::add at 10:30:15",
  "up +12.5% to 1,250,000.00",
  "totals 100 200 3000",
];

describe.each(Object.entries(FOUND))("%s", (placeholder, rows) => {
  test.each(rows)("%s", async (row) => {
    const masked = await mask(row.replace(/[«»]/g, ""));
    expect(masked).toBe(row.replace(/«.*»/, `[${placeholder}]`));
    expect(await mask(masked)).toBe(masked);
  });
});

test.each(NEAR_MISSES)("leaves %s alone", async (text) => {
  expect(await mask(text)).toBe(text);
});

test("a finding gives its detector, type and UTF-16 offsets", async () => {
  expect(await detect("🎉 203.0.113.9 on 4/12/23", { detectors: ["pii:ip@v1"] })).toEqual([
    { detector: "pii:ip@v1", type: "pii:ip", start: 3, end: 14, confidence: 0.85 },
  ]);
});

test("scrub v1 alone masks its five classes, even where another detector would claim them", async () => {
  const masked = await mask("Fax: 312-867-4120, MRN 20230412, on 4/12/23", { detectors: ["scrub@v1"] });
  expect(masked).toBe("Fax: [PHONE], MRN [MRN], on 4/12/23");
});

test("a label covers a list, and a later bare mention", async () => {
  expect(await mask("MRNs 4829137, 5550912 and 6601234. Pull 5550912 first, within 30 days.")).toBe(
    "MRNs [MRN], [MRN_2] and [MRN_3]. Pull [MRN_2] first, within 30 days.",
  );
});

test("a number that follows a phone number is still found whole", async () => {
  expect(await mask("+33 6 39 98 12 34 4012 8888 8888 1881")).not.toMatch(/\d/);
});

test("texts that are scanned at the same time keep their own findings", async () => {
  const texts = ["a@example.org", "none", "see 536-22-8145"];
  const found = await Promise.all(texts.map((text) => detect(text, { detectors: ["safe-harbor@v1"] })));
  expect(found.map((findings) => findings.map(({ type }) => type))).toEqual([["pii:email"], [], ["pii:ssn"]]);
});

// A quadratic scan of a megabyte would outlast the test runner's limit many times over.
test.each([" ", "7", "1 ", "a1-", "\\", "a@", "a.", "a:", "http://a,", "MRN ", '{"', "[", "a,b\n", 'a,"\n', "\u200b"])(
  "finds an identifier after a megabyte of %j",
  async (unit) => {
    expect((await mask(`${unit.repeat(1e6 / unit.length)} and 536-22-8145`)).slice(-9)).toBe("and [SSN]");
  },
);

test("masks the end of one 10 MB line of JSON", async () => {
  const line = JSON.stringify({ log: 'a "quiet" day\n'.repeat(600_000), mrn: 4829137 });
  expect(JSON.parse(await mask(line)).mrn).toBe("[MRN]");
});
