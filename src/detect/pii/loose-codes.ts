// No list of labels is complete. So in a text about a person, a long code is taken for an identifier unless something
// shows it to be a clinical term or a quantity.
import { digitsOf, passesLuhn, passesVerhoeff } from "./checksums.js";
import { CONFIDENCE, type Hit } from "./classes.js";
import { endOf, holdsAt, UNIT_FOLLOWS } from "./rules/shape-rule.js";
import { SEQUENCE_CHANGE, SUBSTITUTION } from "./rules/variants.js";
import type { Structure } from "./structure/fields.js";

const PART = String.raw`[A-Za-z]{0,12}\d[A-Za-z\d]{0,40}`;
/** In groups for reading aloud. A row of results has no group so long, and a row of times has only round ones. */
const GROUPED = String.raw`(?<!\d )(?=(?:\d{3} ){0,2}\d{3}[1-46-9])\d{3,5}(?: \d{3,5}){2,3}(?![.,:/-]?\d| \d)`;
const CODE = new RegExp(
  String.raw`(?<![\p{L}\d$€£]|\d[.,:](?=\d{1,3}\b)|\d\.)(?:${GROUPED}|(?:(?:[A-Z]{1,8}[-_/]){1,3}|[a-z]{1,4}[-_]|(?<=[.:#] )[A-Z]{1,3} (?=\d{5}))?${PART}(?:[-_./](?:${PART}|[A-Z]{1,6})){0,12})(?![\p{L}\d])`,
  "gu",
);
const ANNOUNCED =
  /(?<=(?:#|№|(?:\b|_)(?:no(?=[.:]|$)|nr|subj|num|nbr|number|u?id|ref|reference|barcode|pin|badge|tag|kit|invoice|ticket|asset|participant|chart|case|implant|ending in|last (?:4|four)(?: digits)?)|nummer|[a-z]nr\.)(?:[\s.:=#"'*|(]|<\/?[a-z]{1,6}>|is |was ){0,8})/iy;

/** After these, a code may have as little as one digit. */
const NAMES_SHORT_CODE =
  /(?<=\b(?:serial|sn|plate|rego|confirmation)(?: (?:code|no\.?|number))?[ :#]{1,3})(?=[A-Z\d-]{0,20}[A-Z])[A-Z\d-]{5}/iy;

/** Shapes that belong to a terminology, a gene or a regimen. */
const TERM = new RegExp(
  `^(?:${[
    /[A-Z]\d[\dA-Z]\.[\dA-Z]{1,4}(?:[-/][A-Z]\d\d[.\dA-Z]{0,5}){0,6}/, // ICD-10
    /\d{1,5}-\d|L[AP]\d{4,6}-\d/, // LOINC
    /(?:\d{5}|[A-V]\d{4})(?:[-/](?:[\dA-Z]{2}|\d{5})){1,3}/, // CPT and HCPCS, with modifiers
    /\d{4}-\d{4}-\d\d|\d{5}-\d{3,4}-\d\d?/, // NDC
    /(?:NCT|ISRCTN|PMC|PMID|rs|N[CGMPR]_|ENS[GTP]|[RV]CV|CVE-|HL7|CMS-|RFC|ISO|chr|[cgmp]\.)[\w.-]{1,40}/,
    /(?:RTOG|GOG|NSABP|SWOG|EORTC|CALGB|ECOG)-\d{4,5}/, // Trials of the cancer groups
    /G\d\d?P\d[\d-]{0,7}|[ACGT]\d{3,5}[ACGT]|HLA-[\w-]{1,20}|00[45]010X\w{3,5}|97[89]-[\d-]{10,13}/,
  ]
    .map(({ source }) => source)
    .join("|")})$`,
);
/** ICD-10 as claims write it, with no dot, and ICD-10-PCS. A record number may look the same, and then needs its label. */
const UNDOTTED_ICD =
  /^(?:[A-TV-Z]\d{2,4}|(?:C[47]|D3|M1|O9|Z3)A\d{1,4}|[STV-Y]\d\d[\dX]{3}[A-S]|[0345][\dA-Z]{5}[XZ\d]|[BCDF][\dA-Z]{4}ZZ)$/;
/** Numbers with their units or times: `1000mg`, `512x512`, `140s/90s`, `0800-1200hrs`. */
const WITH_UNIT = /^(?:[x\d][\d.]{0,12}(?:[a-z]{1,7}\d?|I?U|M[GL]|MCG|[KMG]B|mL|mEq|mmHg|Hz)?(?:[-/x](?=.)|$)){1,6}$/;
const LIST_GAP = /"?(?:, |,? and |,? or |(?<=from \d{1,12}) to |,\s{0,20}(?="))"?/y;
/** A drug's dose, a result's unit, or a code's meaning as HL7 and SNOMED write it. */
const MEANING_FOLLOWS =
  / \d[\d.]{0,6} ?(?:mg|mcg|g)\b|\^[A-Za-z]|[| ][\w*^]{0,6}\/(?:[uµmd]?L|mm3)\b| ?\|[a-z][^|\n]{2,80}\((?:disorder|finding|procedure)\)/y;

const TERMINOLOGY =
  "icd|cpt|hcpcs|loinc|snomed|sct|sctid|rxnorm|rxcui|cui|ndc|cvx|drg|omim|umls|mesh|hpo?|orpha|drugbank|eudract|chr|[cg](?=\\.)|pmid|pubmed|doi|isbn|concept|dx|ab[kf]|diagnosis|proc|procedure|taxonomy|lot|batch|model|catalog|cat|part|sku|gtin|bin|pcn|payer|protocol|irb|version|firmware|error|(?<!(?:access|auth|authorization|confirmation|verification|booking|security|bar|patient|subject|member)[ _]?)code";
const QUANTITY =
  "value(?:integer|decimal)?|result|range|count|total|amount|charge|balance|cost|price|qty|quantity|dose|level|titer|viral ?load|load|vl|rna|dna|pcr|hcg|plt|platelets?|wbc|anc|ck|cpk|ferritin|dimer|ast/alt|bytes|size|ms|steps";
const TREND = "(?:rose|fell|peaked|dropped|increased|decreased) (?:from|to|at)";
const namesBefore = (words: string) =>
  new RegExp(
    String.raw`(?<=(?<![a-z])(?:${words})s?(?:[ _-]?(?:\d\d?|ct|cm|pcs|codes?|cd|id|no|number|is|was|of|${TREND})){0,3}[\s_.:=#"'*|([]{0,6})`,
    "iy",
  );
const AFTER_TERMINOLOGY = namesBefore(TERMINOLOGY);
const AFTER_QUANTITY = namesBefore(QUANTITY);
/** A maker's catalogue number, as packaging prints it. */
const AFTER_REF = /(?<=[a-z\d,(] ?REF[ :#]{1,3})/y;

/** Whether the words before this value call it a code of some terminology, a product's number or a quantity. */
function followsTerm(text: string, index: number, value: string): boolean {
  const isQuantity = !/[A-Za-z]/.test(value) && holdsAt(AFTER_QUANTITY, text, index);
  return isQuantity || holdsAt(AFTER_TERMINOLOGY, text, index) || holdsAt(AFTER_REF, text, index);
}

const isExplained = (text: string, end: number) =>
  holdsAt(UNIT_FOLLOWS, text, end) || holdsAt(MEANING_FOLLOWS, text, end);

/** A SNOMED CT concept ends in its partition and a check digit. */
const isSnomed = (value: string) => /^[1-9]\d{2,14}[01]0\d$/.test(value) && passesVerhoeff(value);

/** LOINC has reached six digits, which only its check digit tells from a record number. */
const isLongLoinc = (value: string) => /^1[01]\d{4}-\d$/.test(value) && passesLuhn(digitsOf(value));

const isTerm = (value: string) => TERM.test(value) || SEQUENCE_CHANGE.test(value) || isLongLoinc(value);

const isShortOrRound = (number: string) => number.length < 4 || /[.]|[05]0$|[27]5$/.test(number);

/** The hours of a shift or an infusion, which may pass midnight. */
const HOURS = /^(?:[01]\d|2[0-3])[0-5][05]-(?:[01]\d|2[0-3])[0-5][05]$/;

/** A range, a ratio or a series of doses, as against `4412-887-120` or `2024/44712`. */
function isSeries(value: string): boolean {
  const groups = value.split(/[-/]/);
  const [first = "", second = ""] = groups;
  if (/^(?:19|20)\d\d[-/]\d\d$/.test(value) || HOURS.test(value) || groups.every(isShortOrRound)) return true;
  return (
    groups.length === 2 &&
    Math.abs(first.length - second.length) < 2 &&
    Number(first) < Number(second) &&
    second.length < 5
  );
}

/** Codes that have fewer than five digits, in the forms of plates and serial numbers: `BKR-4471`, `8GK41M`, `8XYZ417`. */
const SHORT_CODE = /^[A-Z]{1,8}-\d{4}|^[A-Z\d]{0,8}\d{4}[A-Z]{2}|^(?:\d{1,3}[A-Z]{1,3}){2}\d{0,3}$|^\d[A-Z]{3}\d{3}$/;

function isOpaque(value: string, digits: number): boolean {
  if (digits === value.length) return digits >= (value.endsWith("00") ? 9 : 6) && !isSnomed(value);
  if (value.includes(" ")) return digits >= 10;
  if (!/[A-Za-z]/.test(value)) return digits >= 6 && !isSeries(value);
  if (UNDOTTED_ICD.test(value) || WITH_UNIT.test(value) || /\d\.\d/.test(value)) return false;
  return digits >= 5 || SHORT_CODE.test(value);
}

/** A year, an amount, a version, a diagnosis or a trial, even after `#` or "ID". */
const NEVER_ANNOUNCED = /^(?:19|20)\d\d$|^[A-Z]?\d{1,9}\.\d\d?$|^\d(?:\.\d{1,9}){2}|^NCT/;

const AFTER_REFERENCE = namesBefore("ref|reference");
const AFTER_KIT_GENE = /(?<=KIT )/y;

/** The limits of a normal result: `135-145`, `0.45-4.50`, `232-1245`. */
function isNormalRange(value: string): boolean {
  const [, low = "", high = ""] = /^((?!0\d)[\d.]{1,7})-((?!0\d)[\d.]{1,7})$/.exec(value) ?? [];
  if (!(Number(low) < Number(high))) return false;
  return isShortOrRound(low) && (isShortOrRound(high) || Number(high) < 10 * Number(low));
}

/** Whether the word that seems to announce an identifier has its clinical sense: `ref 135-145`, `kit 500mg`, `KIT D816V`. */
function isClinicalSense(text: string, start: number, value: string, header: string): boolean {
  const isReference = holdsAt(AFTER_REFERENCE, text, start) || holdsAt(AFTER_REFERENCE, header, header.length);
  if (isReference && isNormalRange(value)) return true;
  if (holdsAt(AFTER_KIT_GENE, text, start) && SUBSTITUTION.test(value)) return true;
  return /^\d{1,4}(?:mg|mcg|m[lL]|cc|mm)$/.test(value);
}

function looksLikeIdentifier(text: string, start: number, value: string, header: string): boolean {
  if (holdsAt(NAMES_SHORT_CODE, text, start) && !/[a-z]/.test(value)) return true;
  const digits = digitsOf(value).length;
  if (digits < 3) return false;
  const isAnnounced = holdsAt(ANNOUNCED, text, start) || holdsAt(ANNOUNCED, header, header.length);
  if (isAnnounced) return !NEVER_ANNOUNCED.test(value) && !isClinicalSense(text, start, value, header);
  return !isTerm(value) && isOpaque(value, digits);
}

/** The codes that no rule has `taken`. */
export function findLooseCodes(text: string, { otherCells }: Structure, taken: Uint8Array): Hit[] {
  const cells = otherCells.toSorted((a, b) => a.start - b.start);
  let nextCell = 0;
  let termEnd = 0;
  const hits: Hit[] = [];
  for (const { 0: value, index: start } of text.matchAll(CODE)) {
    const end = start + value.length;
    if (value.length < 4) continue;
    // What a date or a phone number leaves of a longer run may be no more than a time.
    const rest = value.replace(/./g, (character, at) => (taken[start + at] ? "" : character));
    if (rest !== value && digitsOf(rest).length < 3) continue;

    while ((cells[nextCell]?.end ?? end) < end) nextCell++;
    const cell = cells[nextCell];
    // A short cell is read as if its header stood before it. The words before a row's first cell are another row's.
    const header = cell && cell.start <= start && cell.end - cell.start < value.length + 12 ? cell.header : "";
    if (followsTerm(header, header.length, value)) continue;
    const startsRow = header !== "" && text[start - 1] === "\n";
    const continuesTerms = !header && termEnd > 0 && endOf(LIST_GAP, text, termEnd) === start;
    if (continuesTerms || (!startsRow && followsTerm(text, start, value))) termEnd = end;
    else if (looksLikeIdentifier(text, start, value, header) && !isExplained(text, end)) {
      hits.push({ name: "mrn", start, end, confidence: CONFIDENCE.guess });
    }
  }
  return hits;
}
