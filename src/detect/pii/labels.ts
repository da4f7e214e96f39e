import type { PiiClass } from "./classes.js";
import { holdsAt } from "./rules/shape-rule.js";

export type LabelKind = PiiClass | "birth" | "age";

export interface LabelWords {
  kind: LabelKind;
  /** Says on its own that an identifier follows. */
  names?: string;
  /** An everyday word: a label before "number" or "ID", or before a long code. */
  nouns?: string;
  /** A label only before "number" or "ID". */
  owners?: string;
}

/** Alternatives in lower case. A space stands for any way of joining words: `med rec`, `med_rec`, `medRec`. */
export const LABELS: readonly LabelWords[] = [
  {
    kind: "mrn",
    names: String.raw`mrn|m\.r\.n|medical record|med rec(?:ord)?|health record|empi|nhs|ihi|abha|aadhaar|curp|expediente`,
    nouns: "chart|subject|participant|emr|ehr|csn|accession|specimen|urn?|uhid|chi",
    owners:
      "patient|pt|pat|mr|record|hospital|hosp|encounter|enc|appt|appointment|visit|admission|case|client|resident|person|study|site|sample|requisition|rx|prescription|employee|student|badge|unit|incident|run",
  },
  {
    kind: "ssn",
    names: "ssn|s\\.s\\.n?|social security|soc sec|itin|f?ein(?= ?[:#]| \\d\\d-)",
    nouns: "social|sin|nino",
    owners: "ss|tax|taxpayer",
  },
  {
    kind: "health-plan",
    names: "mbi|ohip|ramq|phn|hicn|hbn|hpbn|group (?:number|no)|group(?= #|: [a-z]{0,3}\\d)",
    nouns:
      "insurance|insurer|grp|insur|ins|policy|plan|medicare|medicaid|tricare|hmo|ppo|subscriber|beneficiary|member|bcbs|blue (?:cross|shield)|aetna|anthem|cigna|humana|uhc",
    owners: "health|coverage|insured|membership|rx group",
  },
  {
    kind: "account",
    names: "iban|acct|sort code",
    nouns: "account|claim|auth|a/c|fin|routing|aba|checking|savings",
    owners: "acc|billing|guarantor|authori[sz]ation|referral|confirmation|reference|ref",
  },
  { kind: "card", names: "credit card|debit card", nouns: "card|visa|mastercard|amex", owners: "cc" },
  {
    kind: "license",
    names: "npi|drivers? licen[sc]e|driver['’]s licen[sc]e|driving licen[sc]e",
    nouns: "licen[sc]e|lic|dea|c?dl(?<!/dl)|gmc|nmc|certificate|cert|passport|permit",
    owners: "certification|state id",
  },
  {
    kind: "vehicle",
    names: "vin|licen[sc]e plate|number plate|registration plate|vehicle registration|vehicle identification",
    nouns: "plate|chassis",
    owners: "vehicle",
  },
  {
    kind: "device",
    names: "udi|imei|meid|iccid|s/n",
    // In HL7, `OBX|1|SN|` says that a result is a structured number.
    nouns: String.raw`serial|sn(?<!obx\|\d{0,4}\|sn)|device|transmitter`,
    owners: "implant|pacemaker|pump|ser",
  },
  { kind: "fax", names: "fax|facsimile|telefax|faxed|fax(?:\\s[a-z]{2,12}){1,3}\\sto" },
  {
    kind: "phone",
    names: "phone|telephone|cellphone|tel|mobile|pager|whatsapp|callback",
    nouns: "cell|mob|ph|call|contact",
  },
  { kind: "zip", names: String.raw`zip|postal|post code|pin code|plz|c\.p` },
  {
    kind: "birth",
    names: String.raw`dob|d\.o\.b|date of birth|birth date|birth time|birth dt|fecha de nacimiento|birth day|birth year|year of birth|yob|born`,
  },
  {
    kind: "date",
    names:
      "date|dod|dos|dt|lmp|edd|date of [a-z]{4,12}|adm|admit|admitted|disch|discharged|died|effective time(?:><(?:low|high))?",
  },
  { kind: "age", names: String.raw`aged?|age \(?(?:in )?y(?:ea)?rs\)?` },
];

export interface Label {
  kind: LabelKind;
  /** False for an everyday word, which only a long code makes a label. */
  certain: boolean;
  onEarlierLine: boolean;
}

// What stands between words, and between a label and its value, in prose, JSON, YAML, XML, Markdown and query strings.
const JOINT = String.raw`[\s_.:=#№"'’*\x60|/(){[>—-]`;
const JOINTS = `(?<!${JOINT})${JOINT}{0,60}`;
const NUMBER_WORD = "(?:number|num|nbr|no|nr|id|identifier|identification|code)s?|ending|ends";
const FILLER = [
  NUMBER_WORD,
  "</?[a-z]{1,6}",
  "is|was|are|it['’]?s|of|on|in|at|to|us|me|him|her|file|listed|as|reads|line|home|work|last(?: four| ?4)?",
  "(?:for|of)(?: [a-z.'’]{1,20}){1,3} (?:is|was)", // the MRN for Mira Holt is
  String.raw`(?:,\s{0,60}")?value`, // {"name": "mrn", "value": …}
  String.raw`\?(?:\s{1,3}[a-z]{2,12}(?=:))?|(?:uh|um|sure|yes|yeah|ok),`, // the answer to a question
  String.raw`(?<=[a-z_])\d(?=")`, // "phone2":
].join("|");
const SAYS_NUMBER = new RegExp(`[#№?]|(?<![a-z])s?(?:${NUMBER_WORD})(?![a-z])`, "i");
const ENDS_SENTENCE = /^s?[.,]\s|\n\s*\n/;

// Names come first, so that "license plate" is read before "plate".
const ENTRIES = (["names", "nouns", "owners"] as const).flatMap((role) =>
  LABELS.flatMap(({ kind, [role]: list }) => (list ? { kind, role, list: list.replaceAll(" ", "[ _.-]{0,2}") } : [])),
);
const ANY_LABEL = ENTRIES.map(({ list }) => `(${list})`).join("|");

// Matched backwards from a value, so text with no numbers in it costs nothing.
const LABELLED = new RegExp(`(?<=(?:${ANY_LABEL})(s?(?:${JOINTS}(?:${FILLER})){0,4}?(?:${JOINTS}|, )))`, "iy");
/** As a form writes it, and not the ID of something that is plainly no person. */
const BARE_ID =
  /(?<=(?<![\w"-])ID ?(?:#:?|:|no\.?:?|number:?) {0,9})(?<!(?:order|request|transaction|trace|process|build|product|item|message|job|event|error|test|code|trial|concept) ID[\w#:. ]{1,18})/iy;
const WORD_START = /(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/y;

/** The label that announces a value starting at `index`. */
export function labelBefore(text: string, index: number): Label | undefined {
  LABELLED.lastIndex = index;
  const match = LABELLED.exec(text);
  if (!match) return holdsAt(BARE_ID, text, index) ? { kind: "mrn", certain: false, onEarlierLine: false } : undefined;
  const group = match.findIndex((words, at) => at > 0 && words !== undefined);
  const entry = ENTRIES[group - 1];
  const between = match[ENTRIES.length + 1] ?? "";
  WORD_START.lastIndex = index - between.length - (match[group]?.length ?? 0);
  if (!entry || !WORD_START.test(text)) return undefined;
  const certain = entry.role === "names" || SAYS_NUMBER.test(between);
  if (!certain && (entry.role === "owners" || ENDS_SENTENCE.test(between))) return undefined;
  return { kind: entry.kind, certain, onEarlierLine: between.includes("\n") };
}
