// Formats with no labels, where a number or a position says what a field is: HL7 v2, X12 and DICOM.
import { CONFIDENCE, type PiiClass } from "../classes.js";
import type { Structure } from "./fields.js";

/** What each component of a field holds, from the first on. */
type Components = readonly (PiiClass | undefined)[];

const _ = undefined;
const TYPES = {
  person: ["name", "name", "name"],
  clinician: ["license", "name", "name", "name"],
  address: ["address", "address", "address", _, "zip", _, _, "address", "address"],
  phone: ["phone", _, _, _, _, "phone", "phone", "phone", _, _, _, "phone"],
  place: ["address"],
  bed: [_, _, _, "address"],
  employer: ["name"],
  record: ["mrn"],
  account: ["account"],
  plan: ["health-plan"],
  ssn: ["ssn"],
  license: ["license"],
  date: ["date"],
} satisfies Record<string, Components>;

/** For each segment, the numbers of its fields of each type. */
const HL7: Record<string, Partial<Record<keyof typeof TYPES, number[]>>> = {
  MSH: { place: [3, 5] }, // MSH-4 and MSH-6: the bar itself counts as this segment's first field.
  EVN: { clinician: [5] },
  PID: {
    record: [2, 3, 4, 21],
    person: [5, 6, 9],
    date: [7, 29],
    address: [11],
    place: [12, 23],
    phone: [13, 14, 40],
    account: [18],
    ssn: [19],
    license: [20],
  },
  PD1: { place: [3], clinician: [4], record: [10] },
  NK1: {
    person: [2, 26, 30],
    address: [4, 32],
    phone: [5, 6, 31],
    record: [12, 33],
    employer: [13],
    date: [16],
    ssn: [37],
  },
  PV1: { bed: [3, 6], record: [5, 19, 50], clinician: [7, 8, 9, 17, 52] },
  PV2: { clinician: [13], place: [23] },
  MRG: { record: [1, 2, 4, 5, 6], account: [3], person: [7] },
  GT1: {
    account: [2],
    person: [3, 4, 42, 45],
    address: [5, 17],
    phone: [6, 7, 18, 46],
    date: [8],
    ssn: [12],
    employer: [16, 51],
    record: [19],
  },
  IN1: {
    address: [5, 19, 44],
    person: [6, 16],
    phone: [7],
    plan: [8, 10, 14, 36, 49],
    employer: [9, 11],
    date: [18],
    clinician: [30],
  },
  IN2: {
    record: [1],
    ssn: [2],
    clinician: [3],
    plan: [6, 8, 10, 25, 26, 61],
    person: [7, 9, 22, 40, 49, 52],
    phone: [50, 53, 63, 64],
  },
  ORC: { record: [2, 3, 4], clinician: [10, 11, 12, 19], phone: [14, 23], place: [21], address: [22, 24] },
  OBR: { record: [2, 3], clinician: [10, 16, 28, 32, 33, 34, 35], phone: [17] },
  OBX: { clinician: [16, 25], place: [23], address: [24] },
  SPM: { record: [2] },
  DG1: { clinician: [16] },
  PR1: { clinician: [8, 11, 12] },
  ROL: { clinician: [4], address: [11], phone: [12] },
  PRD: { person: [2], address: [3], phone: [5] },
  RXA: { clinician: [10], bed: [11] },
  RXE: { clinician: [13, 14], record: [15] },
  TXA: { clinician: [5, 9, 10, 11, 22], record: [12] },
  SCH: { record: [1, 2], clinician: [12, 16, 20], phone: [13, 17], address: [14, 18] },
  AIP: { clinician: [3] },
  FT1: { clinician: [20, 21, 24] },
  ACC: { place: [3] },
};
const SEGMENT_NAMES = Object.keys(HL7).join("|");
// A segment ends with its line, with the JSON string that holds it, or where the next one starts after a space.
const HL7_SEGMENT = new RegExp(
  String.raw`(?<![\w|^])(${SEGMENT_NAMES})\|(?![A-Za-z]{3,}\||\s)(?:[^\r\n" ]|""| (?![A-Z][A-Z\d]{2}\|\d{0,3}\|)){0,20000}`,
  "g",
);

/** The elements of an X12 claim's or eligibility check's segments, from the first on. */
const X12: Record<string, Components> = {
  NM1: [_, _, "name", "name", "name", _, _, _, "health-plan"],
  N3: ["address", "address"],
  N4: ["address", _, "zip"],
  DMG: [_, "date"],
  CLM: ["account"],
  PER: [_, "name", _, "phone", _, "phone"],
  SBR: [_, _, "health-plan"],
  CLP: ["account", _, _, _, _, _, "account"],
  TRN: [_, "account", "account"],
  REF: [_, "account"],
};
const X12_SEGMENT = new RegExp(String.raw`(?<![^~\s])(${Object.keys(X12).join("|")})\*([^~\r\n]{1,200})~`, "g");

const DICOM_TAGS: Partial<Record<PiiClass, string>> = {
  name: "00100010 00101001 00101005 00101060 00102297 00080090 00081048 00081050 00081060 00081070 00321032 00400006 0040A075",
  address: "00101040 00080080 00080081 00080092",
  mrn: "00100020 00101000 00101090 00080050 00200010 00380010 00401001 00080018 0020000D 0020000E",
  date: "00100030 00080020 00080021 00080022 00080023",
  phone: "00102154 00080094",
  device: "00181000 00081010",
  "health-plan": "00101050",
};
const DICOM = new Map(
  Object.entries(DICOM_TAGS).flatMap(([name, tags]) => tags.split(" ").map((tag) => [tag, name as PiiClass] as const)),
);
/** A dumped tag, then perhaps its keyword and its two-letter type, then its value. */
const DICOM_LINE =
  /\(([\dA-F]{4}), ?([\dA-F]{4})\)[ \t]{1,9}(?:[^\r\n[:=]{0,70}(?:[:=][ \t]{0,9}['"[]?|\[)|(?:[A-Z]{2} {1,9})?[\w']{1,40}(?: [\w']{1,20}){0,4}(?: {2,40}|\t)(?:[A-Z]{2} {1,9})?)([^\r\n\]"#]{0,200}[^\s\]'"#])/gi;

export const classOfDicomTag = (tag: string) => DICOM.get(tag.toUpperCase());

/** Adds a value that its position makes an identifier, unless it is empty, a placeholder, or a number's field with no number. */
export function addExact(found: Structure, name: PiiClass | undefined, start: number, value: string): void {
  const isWorded = name === "name" || name === "address";
  if (!name || !(isWorded ? /[\p{L}\d]/u : /\d/).test(value) || /^\[[A-Z_\d]+\]$/.test(value)) return;
  found.hits.push({ name, start, end: start + value.length, confidence: CONFIDENCE.label });
}

export function readSegments(text: string, found: Structure): void {
  if (text.includes("|")) for (const match of text.matchAll(HL7_SEGMENT)) readHl7(match, found);
  for (const { 1: name = "", 2: elements = "", index } of text.includes("~") ? text.matchAll(X12_SEGMENT) : []) {
    for (const [at, value, start] of split(elements, "*", index + name.length + 1))
      addExact(found, X12[name]?.[at], start, value);
  }
  for (const match of text.includes("(00") ? text.matchAll(DICOM_LINE) : []) {
    const [line, group, element, value = ""] = match;
    const tag = `${group}${element}`;
    const isOldAge = tag === "00101010" && Number.parseInt(value, 10) > 89 && value.endsWith("Y");
    addExact(found, isOldAge ? "date" : classOfDicomTag(tag), match.index + line.length - value.length, value);
  }
}

function readHl7({ 0: segment, 1: name = "", index }: RegExpExecArray, found: Structure): void {
  const fields = split(segment, "|", index);
  if (name === "OBX" && /^(?:NM|SN)$/.test(fields[2]?.[1] ?? "")) {
    // A numeric result, its unit and its normal range.
    for (const [, value, start] of fields.slice(5, 8)) found.coded.push({ start, end: start + value.length });
  }
  for (const [type, positions] of Object.entries(HL7[name] ?? {})) {
    for (const [, field, fieldStart] of positions.flatMap((position) => fields.slice(position, position + 1))) {
      for (const [, repeat, repeatStart] of split(field, "~", fieldStart)) {
        // The staff fields of OBR nest a whole name in one component.
        const mark = type === "clinician" && /^[^^]*&/.test(repeat) ? "&" : "^";
        for (const [at, value, start] of split(repeat, mark, repeatStart)) {
          const kind = (TYPES[type as keyof typeof TYPES] as Components)[at];
          addExact(
            found,
            kind === "license" && !/\d/.test(value) && type === "clinician" ? "name" : kind,
            start,
            value,
          );
        }
      }
    }
  }
}

function split(text: string, mark: string, offset: number): [position: number, value: string, start: number][] {
  let next = offset;
  return text.split(mark).map((value, position) => {
    const start = next;
    next += value.length + 1;
    return [position, value, start];
  });
}
