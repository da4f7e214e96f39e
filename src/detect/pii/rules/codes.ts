import { digitsOf, passesDeaCheck, passesGs1Check, passesIbanCheck, passesLuhn, passesVinCheck } from "../checksums.js";
import { CONFIDENCE } from "../classes.js";
import { ENDS, range, type ShapeRule, STARTS, sticky } from "./shape-rule.js";

/** Issuer prefixes with their lengths. One number in ten passes Luhn by chance, timestamps included. */
const CARD_ISSUERS = new RegExp(
  `^(?:${[
    /4\d{12}(?:\d{3}){0,2}/, // Visa
    /(?:5[1-5]|2[2-7])\d{14}/, // Mastercard, Mir
    /3[47]\d{13}/, // American Express
    /3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?/, // Diners Club
    /(?:35|6[0-9])\d{14,17}/, // JCB, Discover, UnionPay, RuPay
    /5[0678]\d{14,17}/, // Maestro
  ]
    .map(({ source }) => source)
    .join("|")})$`,
);

// Issued numbers, and taxpayer numbers (ITINs), which stand in the same fields.
const SSN = /^(?:(?!000|666|9)\d{3}\D(?!00)\d\d|9\d\d\D(?:5\d|6[0-5]|7\d|8[0-8]|9[024-9]))\D(?!0000)\d{4}$/;

const MBI_LETTER = "[AC-HJKMNP-RT-Y]";
const MBI_EITHER = "[\\dAC-HJKMNP-RT-Y]";
const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|[01]?\d?\d)`;
const NUMBERED_THING = String.raw`\b(?:v|ver|version|release|build|firmware|section|clause|chapter|rev)s?\.?["':= ]{0,4}|§ ?|[=~<>]=|\w@v`;

const STATE_CODES =
  "AK|AL|AR|AZ|CA|CO|CT|DC|DE|FL|GA|GU|HI|IA|IL|KS|KY|LA|MA|MD|MI|MN|MO|MS|MT|NC|ND|NE|NH|NJ|NM|NV|NY|OH|PA|RI|SC|SD|TN|TX|UT|VA|VI|VT|WA|WI|WV|WY";
// These are also words or labels, as in "Order ID 48213".
const STATE_CODES_AFTER_COMMA = "ID|IN|ME|OK|OR|PR";
const STATES =
  "Alabama|Alaska|Arizona|Arkansas|California|Carolina|Colorado|Connecticut|Dakota|Delaware|Florida|Georgia|Hampshire|Hawaii|Idaho|Illinois|Indiana|Iowa|Jersey|Kansas|Kentucky|Louisiana|Maine|Maryland|Massachusetts|Michigan|Minnesota|Mississippi|Missouri|Montana|Nebraska|Nevada|New Mexico|New York|Ohio|Oklahoma|Oregon|Pennsylvania|Puerto Rico|Rhode Island|Tennessee|Texas|Utah|Vermont|Virginia|Washington|Wisconsin|Wyoming";

export const CODE_RULES: readonly ShapeRule[] = [
  {
    name: "ssn",
    firstRun: [3],
    followedBy: "-. ",
    pattern: sticky()`${STARTS}\d{3}(?:-\d\d-\d{4}|\.\d\d\.\d{4}|(?<!\d \d{3}) \d\d \d{4}(?! \d))${ENDS}`,
    isValid: (value) => SSN.test(value),
    confidence: CONFIDENCE.shape,
  },
  {
    name: "card",
    firstRun: [4, ...range(13, 19)],
    pattern: sticky()`${STARTS}(?=[2-6])(?:\d{13,19}|\d{4}(?:[ .-]\d{4}){3}(?:[ -]\d{3})?|\d{4}[ -]\d{6}[ -]\d{4,5})${ENDS}`,
    isValid: (value) => CARD_ISSUERS.test(digitsOf(value)) && passesLuhn(digitsOf(value)),
    confidence: CONFIDENCE.checksum,
  },
  {
    name: "account",
    firstRun: range(2, 32),
    pattern: sticky()`(?<=(?<![\dA-Za-z])([A-Z]{2}))\d\d(?:[A-Z\d]{11,30}|(?:[ -][A-Z\d]{4}){2,7}(?:[ -][A-Z\d]{1,3})?)(?![\dA-Za-z])`,
    isValid: (value) => value.length >= 15 && passesIbanCheck(value.replace(/[ -]/g, "")),
    confidence: CONFIDENCE.checksum,
  },
  {
    name: "vehicle",
    firstRun: range(1, 16),
    pattern: sticky()`(?<=(?<![\dA-Za-z])([A-HJ-NPR-Z]{0,11}))[\dA-HJ-NPR-Z]{6,17}(?![\dA-Za-z])`,
    isValid: (value) => value.length === 17 && /[A-Z]/.test(value) && /\d{4}$/.test(value) && passesVinCheck(value),
    confidence: CONFIDENCE.checksum,
  },
  {
    // A DEA registration. One check digit is weak evidence, so a label that says otherwise wins.
    name: "license",
    firstRun: [7],
    pattern: sticky()`(?<=(?<![\w-])([A-HJ-MPR-UX][A-Z]))\d{7}${ENDS}`,
    isValid: (value) => passesDeaCheck(value.slice(2)),
    confidence: CONFIDENCE.shape,
  },
  {
    // A Medicare beneficiary identifier.
    name: "health-plan",
    firstRun: [1],
    followedBy: "ACDEFGHJKMNPQRTUVWXY",
    pattern: sticky()`${STARTS}[1-9]${MBI_LETTER}${MBI_EITHER}\d[- ]?${MBI_LETTER}${MBI_EITHER}\d[- ]?${MBI_LETTER}{2}\d\d${ENDS}`,
    confidence: CONFIDENCE.shape,
  },
  {
    // A GS1 device identifier, with the dates, lot and serial number that follow it.
    name: "device",
    firstRun: [2],
    followedBy: ")",
    pattern: sticky()`(?<=(\())01\) ?\d{14}(?: ?\(\d{2,3}\) ?[\dA-Za-z-]{1,20}){0,6}(?!\d)`,
    isValid: (value) => passesGs1Check(digitsOf(value).slice(2, 16)),
    confidence: CONFIDENCE.checksum,
  },
  {
    // A HIBCC device identifier, with the lot or serial number that follows it.
    name: "device",
    firstRun: range(1, 22),
    pattern: sticky()`(?<=(?<!\w)(\+[A-Z]{1,4}))[\dA-Z]{3,22}(?:/[\dA-Z$+]{2,40}){1,4}`,
    confidence: CONFIDENCE.shape,
  },
  {
    // A site's prefix and a serial number, or a laboratory's accession number: UCH-4471902, S24-10482.
    name: "mrn",
    firstRun: [2, ...range(6, 12)],
    pattern: sticky()`(?<=(?<![\w-])(?!MRN|CVE|GHSA|ISO|RFC|INV|ORD|SKU|LOT|PO|REF|NDC|RS|PMID|CID)([A-Z]{1,4}-?))(?:(?<=-)\d{6,12}|[12]\d-\d{4,7})${ENDS}`,
    confidence: CONFIDENCE.guess,
  },
  {
    // A postcode of the UK or Canada, after a word or on a line of its own.
    name: "zip",
    firstRun: [1, 2],
    pattern: sticky()`(?<=(?:[a-z,] {1,2}|\n|\b[A-Z]{2} )([A-PR-UWYZ][A-HK-Y]?))(?:\d[\dA-Z]? \d(?!ND|RD|ST|TH|HR|TB|DS|XR)[ABD-HJLNP-UW-Z]{2}|\d[A-Z] \d[A-Z]\d)${ENDS}`,
    confidence: CONFIDENCE.guess,
  },
  {
    name: "ip",
    firstRun: [1, 2, 3],
    followedBy: ".",
    pattern: sticky(
      "i",
    )`(?<![a-z]|\d\.)(?=\d+\.\d+\.\d+\.)(?<!${NUMBERED_THING})${OCTET}(?:\.${OCTET}){3}(?![\da-z]|\.\d)`,
    confidence: CONFIDENCE.shape,
  },
  {
    name: "zip",
    firstRun: [5],
    pattern: sticky()`(?:(?<=(?:\b(?:${STATE_CODES}|${STATES})|, (?:${STATE_CODES_AFTER_COMMA}))[,.]? {1,2})\d{5}(?:-\d{4})?|(?<![\w#-])\d{5}-\d{4})${ENDS}`,
    confidence: CONFIDENCE.shape,
  },
];
