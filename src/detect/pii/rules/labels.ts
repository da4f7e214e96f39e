import type { PiiClass } from "../span-types.js";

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
    names: String.raw`mrn|m\.r\.n|medical record|med rec(?:ord)?|health record|empi|nhs`,
    nouns: "chart|emr|ehr|csn",
    owners: "patient|pt|mr|record|hospital|encounter|accession",
  },
  { kind: "ssn", names: "ssn|social security|soc sec|itin", nouns: "social", owners: "ss|tax|taxpayer" },
  {
    kind: "health-plan",
    names: "mbi|hicn|hbn|hpbn|group (?:number|no)|group(?= #)",
    nouns:
      "insurance|insurer|grp|insur|ins|policy|plan|medicare|medicaid|tricare|hmo|ppo|subscriber|beneficiary|member|bcbs|blue (?:cross|shield)|aetna|anthem|cigna|humana|uhc",
    owners: "health|coverage|insured|membership|rx group",
  },
  {
    kind: "account",
    names: "iban|acct|sort code",
    nouns: "account|a/c|fin|routing|aba|checking|savings",
    owners: "acc|claim|billing|guarantor",
  },
  { kind: "card", names: "credit card|debit card", owners: "card|cc" },
  {
    kind: "license",
    names: "npi|drivers? licen[sc]e|driver['’]s licen[sc]e|driving licen[sc]e",
    nouns: "licen[sc]e|lic|dea|dl|certificate|cert|passport|permit",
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
    nouns: "serial|sn",
    owners: "device|implant|pacemaker|pump",
  },
  { kind: "fax", names: "fax|facsimile|telefax|faxed|fax(?:\\s[a-z]{2,12}){1,3}\\sto" },
  {
    kind: "phone",
    names: "phone|telephone|cellphone|tel|mobile|pager|whatsapp|callback",
    nouns: "cell|ph|call|contact",
  },
  { kind: "zip", names: "zip|postal|post code" },
  { kind: "birth", names: String.raw`dob|d\.o\.b|date of birth|birth date|birth day|birth year|year of birth|born` },
  { kind: "date", names: "date|dod|dos|date of [a-z]{4,12}|admitted|discharged|died" },
  { kind: "age", names: String.raw`aged?|age \(?(?:in )?y(?:ea)?rs\)?` },
];
