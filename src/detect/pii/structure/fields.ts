// What a document's format says about its parts, and what the name of a key or column says about its values.
import type { Range } from "../../normalise/rewrite.js";
import type { Hit } from "../classes.js";
import { type Label, labelBefore } from "../labels.js";

/** A value with a label. Whether it is an identifier still depends on how it looks. */
export interface Field extends Range {
  label: Label;
}

/** CSV or TSV, or a table drawn with bars, anywhere in a text. */
export interface Table extends Range {
  delimiter: string;
}

export interface Structure {
  fields: Field[];
  /** Values that their place in a standard format makes identifiers, however they look. */
  hits: Hit[];
  /** Codes, units, code systems and their display texts, where a word that looks like a name is a term. */
  coded: Range[];
  /** The cells of columns whose header is no label that we know, each with that header. */
  otherCells: (Range & { header: string })[];
  /** In order of position. */
  tables: Table[];
}

const PERSON =
  "patient|pt|pat|member|mbr|subscriber|insured|guarantor|beneficiary|enrollee|resident|decedent|provider|prov|physician|doctor|dr|md|clinician|practitioner|attending|surgeon|nurse|pcp|prescriber|therapist|spouse|mother|father|guardian|kin|nok|contact|caregiver|caller|person|employee|student|holder|cardholder|policyholder|witness|employer";
// In software these are as often things as people.
const MAYBE_PERSON = `${PERSON}|author|owner|client|customer|user|parent|child|sender|recipient|operator|assistant|signature|by|from|to|cc|attn|who`;
const NAME = "(?:name|nm)s?";
const NAME_PART = "first|last|given|family|middle|maiden|sur|fore|nick|legal|preferred|birth|full";
const NOT_POSTAL = "(?<!(?:ip|ipv|mac|mail|web|server|memory|wallet|remote|local|host|contract|base|start|end|bind) ?)";
const SITE = "hospital|facility|institution|clinic|pharmacy|school";

const words = (pattern: string) => new RegExp(`(?:^| )(?:${pattern})$`);
const KEYS: readonly [RegExp, "name" | "address", certain: boolean][] = [
  [
    words(
      `(?:${NAME_PART}|[flm]) ?${NAME}|(?:${PERSON})s? ?(?:${NAME}|first|last)|name (?:of )?(?:the )?(?:${PERSON}|first|last)`,
    ),
    "name",
    true,
  ],
  [
    words(
      "next of kin|emerg(?:ency)? contact|initials|employer|nombre|apellidos?|pr[eé]nom|vorname|nachname|cognome|(?:患者)?姓名|氏名|이름|пациент(?:ка)?|фио|фамилия",
    ),
    "name",
    true,
  ],
  [
    words(
      `${NOT_POSTAL}(?:street ?)?(?:address|addr)(?: ?line)?|street|city|town|county|suburb|birth ?place|place of birth|(?:city|street|county|${SITE}) ?name|direcci[oó]n`,
    ),
    "address",
    true,
  ],
  [words(`(?:${MAYBE_PERSON})(?: ?${NAME})?|^(?:display )?${NAME}|^(?:${NAME_PART})`), "name", false],
  [words(`location|site|place|residence|${SITE}`), "address", false],
];
const LONGEST_KEY = 120;
/** Its keys are copies: a slice would keep its whole document in memory. */
const recentKeys = new Map<string, Label | undefined>();
const MAX_RECENT_KEYS = 4_096;

/** What a key, a column's header or a variable's name calls its value: `PAT_NAME`, `patientMrn`, `Date of birth (ISO)`. */
export function labelOfKey(key: string): Label | undefined {
  if (key.length > LONGEST_KEY) return undefined;
  // The same few keys fill every record. One that isn't written as code may be data, and is not kept.
  if (!/^[a-z][A-Za-z_]*$/.test(key)) return readKey(key);
  if (recentKeys.size > MAX_RECENT_KEYS) recentKeys.clear();
  if (!recentKeys.has(key)) recentKeys.set([...key].join(""), readKey(key));
  return recentKeys.get(key);
}

function readKey(key: string): Label | undefined {
  const bare = key.replace(/\([^()]*\)|[ _]?\d"?$/, "");
  const numbered = labelBefore(bare, bare.length) ?? labelBefore(key, key.length);
  // "Contact" heads names as well as phone numbers, and the tagger finds those without a label.
  if (numbered && !/(?:emerg(?:ency)?.?contact|place.of.birth)\W*$/i.test(bare)) return numbered;
  const spaced = bare
    .replace(/['’]s\b/gi, "")
    .replace(/(?<=[a-z])(?=[A-Z])|\P{L}+/gu, " ")
    .trim()
    .toLowerCase();
  const [, kind, certain = false] = KEYS.find(([pattern]) => pattern.test(spaced)) ?? [];
  return kind && { kind, certain, onEarlierLine: false };
}

export const emptyStructure = (): Structure => ({ fields: [], hits: [], coded: [], otherCells: [], tables: [] });

export interface Column {
  header: string;
  label: Label | undefined;
}

export function readHeader(text: string, cells: readonly Range[]): Column[] {
  return cells.map(({ start, end }) => {
    const header = text.slice(start, end).trim();
    const label = labelOfKey(header);
    // Each column gets its own object, which is how later steps tell that two cells are in one column.
    return { header, label: label && { ...label } };
  });
}

export const countLabels = (columns: readonly Column[]) => columns.filter(({ label }) => label).length;

export function labelCell({ start, end }: Range, column: Column | undefined, found: Structure): void {
  if (column?.label) found.fields.push({ start, end, label: column.label });
  else if (column && end - start > 3) found.otherCells.push({ start, end, header: column.header });
}

/** Labels each cell by its column. In a table of two columns, the first may instead hold the labels. */
export function labelRow(text: string, row: readonly Range[], columns: readonly Column[], found: Structure): void {
  for (const [at, cell] of row.entries()) labelCell(cell, columns[at], found);
  if (row.length > 4 || columns.some(({ label }) => label?.certain)) return;
  const [key, value, third] = row.filter(({ start, end }) => end > start);
  const label = key && value && !third && labelOfKey(text.slice(key.start, key.end).trim());
  if (label) found.fields.push({ start: value.start, end: value.end, label });
}
