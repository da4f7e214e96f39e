// What is masked only in a text about a person, and what must survive there.
import { expect, test } from "vitest";
import { mask } from "../../src/detect/mask.js";

const HEAD = "Robert Brown, seen 04/12/2024.\n";

/** The line as it is masked under the heading, with every placeholder written as «». */
async function maskUnderHead(line, options) {
  const masked = await mask(HEAD + line, options);
  return masked.slice(masked.indexOf("\n") + 1).replace(/\[[A-Z_]+\d*\]/g, "«»");
}

test.each([
  "police report no. «SJ-2024-30771», badge «4412»",
  "tracking «1Z999AA10123456784», invoice «INV-20931»",
  "reg. no. «KMC 44712»",
  "dial in with «871 2204 4471»",
  "GET /api/patients/«88120455»/labs",
  "subj\tarm\trxnorm\tcount\n«101-004»\tA\t861007\t154321\n",
  "line placed «4/8», change due «4/15»",
  "earlier falls: «12/24», «1/3» and «2/2»",
  "     «4/2»    «4/3»    «4/4»\nWBC  14.2   12.1   9.8",
  "attended «Jan 8, 15 and 22»",
  "back on «Tuesday, March 5th», or else the «21st»",
  "worse since «Christmas Eve 2022», and again in «Sept»",
  "period «2024-01», geb. «04.07.33», RTC «2-14»",
  "D.O.B. : «04 / 12 / 1957», faxed «03/11/2O24»",
  "date of service «oh six fourteen twenty twenty four» period",
  "Age/Sex: «93»/F; her aunt is in her «90s»",
  "Her son «Jianguo» translates.",
  "was let go from «H-E-B» last year",
  "audit user=«mfernandez» action=view",
  "[09:12] «jkowalczyk88»: hello",
  "password reset for «brownrobert»",
  "Agent: And your zip?\nCaller: Uh, «79907».",
  "GPS «30.8249, -97.6045», pgr «20931», ext. «2214»",
  "write to «mira dot h at example dot com»",
  "Last Name ___«Ivanishvili»___ SS# _«204_-_58_-_7712»_",
  "write to «mira.holt_@example.org», signed ______",
  "see «https://portal.example.org/p/_Zk83jq_/chart» and sign ______",
  "signed «3.14.24», drawn «14MAR», away «3/14-16», last shot «03-2024»",
  "SN: «A7K9Q», ticket «44712», visit «V44712»",
  "saved in /home/«mholt»/scans, and on «mychart.example.org»",
  "(0010,1010) AS [«094Y»]",
  "your ref «4412-8871», ref «101-004», subj «101-204», kit «D816V», old card «100156-3»",
  "Sister: «Lynch». SEEN AGAIN IN «OCT» AND «OCT4» FOR LABS",
  "OBX|1|ST|X^Band^L||«GX00441277»",
  "send amount 2500 to «88120455»",
])("masks %j", async (line) => {
  expect(await maskUnderHead(line.replace(/[«»]/g, ""))).toBe(line.replace(/«[^»]*»/g, "«»"));
});

test.each([
  "pain is better, now 4/10; strength 4/5; a 3/6 harsh murmur; 2/15 lymph nodes",
  "Braden 12/23, Hgb/Hct 10/31, cycle 3/6, cough for 3/7",
  "Suboxone 8/2, D5 1/2 NS, 3/4 cup, 39 2/7 weeks, C5/6",
  "the 5th metatarsal, sats in the 90s, the 2023-24 season, may repeat x1000",
  "plt 187543, HIV RNA 1234567 copies/mL, range 150000-450000, 1000mg/100mL, $1250431",
  "S06.0X1A, S72001A, 0SRC0J9, 99213-25, 85354-9, 0002-8215-01, 44054006",
  "RxCUI: 197361, 310965 and 1049221; lot AB12345C; MK-3475 200 mg",
  "NCT01234567, rs80357914, c.1521_1523delCTT, G20210A, G3P2012",
  "pump firmware 2.10.14; # COVID-19; order 80053; HI*ABK:E11321",
  "doses at 0730 1135 1645",
  "OBX|2|NM|777-3^Platelets^LN||212453|/uL",
  "Na 139 (ref 135-145), K 4.1 (Ref: 3.5-5.1), B12 410, reference 232-1245",
  "| Test | Result | Reference |\n|---|---|---|\n| Na | 139 | 135-145 |\n| TSH | 2.1 | 0.45-4.50 |\n",
  "hCG rose from 104523 to 187345. CK peaked at 154320. AST/ALT 2310/1245",
  "OBX|1|NM|100156-9^RNA^LN||154321|{copies}/mL|0-20\rOBX|2|SN|5048-4^ANA^LN||^1^:^1280",
  "KIT D816V, EGFR E746_A750del, NM_007294.4:c.68_69del, OCT4 positive, no change in OCT",
  "M1A0710, B2111ZZ, panel (100156-9), as in RTOG-0617",
  "implant 350cc, infused 2230-0615, amlodipine/benazepril 5/20, 1/8 tsp",
  "Margins clear; 3/14 LN involved. Mitoses 4/10 HPF. IOP 12/14",
  "Father: Lynch syndrome. A rash called Stevens-Johnson syndrome.",
  "Mother: Diabetes. Father: Hypertension. user=admin",
])("leaves %j alone", async (line) => {
  expect(await maskUnderHead(line)).toBe(line);
});

test("in JSON, a result stays a number and a place's coordinates go", async () => {
  const record = (name, latitude, longitude) => ({
    patient: name,
    valueInteger: 154321,
    latitude,
    extension: [{ url: "longitude", valueDecimal: longitude }],
  });
  const masked = await mask(JSON.stringify(record("Robert Brown", 42.36012, -71.05891), null, 2));
  expect(JSON.parse(masked)).toEqual(record("[NAME]", "[ADDRESS]", "[ADDRESS_2]"));
});

test("a code is left alone in a text that names nobody, and by the packs that have no tagger", async () => {
  const line = "tracking 1Z999AA10123456784";
  expect(await mask(line)).toBe(line);
  expect(await maskUnderHead(line, { detectors: ["safe-harbor@v1"] })).toBe(line);
});

// A quadratic scan of these would outlast the test runner's limit.
test.each(["4/8, ", "1234 ", "A1-", "no. ", "Jan 8, ", "son Ab ", "a dot ", "___a", "pain "])(
  "finds a code after 100,000 characters of %j",
  async (unit) => {
    expect(await maskUnderHead(`${unit.repeat(100_000 / unit.length)}\n\nband GX00441277`)).toMatch(/band «»$/);
  },
);
