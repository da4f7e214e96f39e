// Names and addresses: from labels and formats, from the tagger, and from later mentions of either.
import { groupBy } from "../../base/collections.js";
import type { Range } from "../normalise/rewrite.js";
import { CONFIDENCE, type Hit } from "./classes.js";
import { EVERYDAY, KnownValues } from "./known-values.js";
import { POSTCODE } from "./labelled.js";
import { endOf, holdsAt, prefixLength, UNIT_FOLLOWS } from "./rules/shape-rule.js";
import { SEQUENCE_CHANGE } from "./rules/variants.js";
import { findPlainWording } from "./rules/wording.js";
import { type Field, labelOfKey, type Structure } from "./structure/fields.js";
import { betweenDelimiters } from "./structure/tables.js";
import { tag } from "./tagger/tagger.js";

/** A placeholder, or a key of JSON that is written as code. */
const NEVER_A_NAME = /\[[A-Z][A-Z_]{1,20}\d{0,6}\]|"[a-z]\w{0,60}":/g;
/** What a form holds in place of a name, and what source code puts after such a key. */
const NO_VALUE =
  /^(?:n\/?a|none|null|nil|nan|unknown|unk|undefined|self|same(?: as .*)?|tbd|pending|not .*|no|yes|required|optional|string|str|text|varchar|name|(?:first|last|full|patient) ?name|address|city|street|homeless|redacted|x+)$/i;
const LOOKS_LIKE = {
  name: /^\p{L}[\p{L}\p{M}.,'’^()/ -]{0,80}$/u,
  address: /^(?=.*\p{L}{2})[\p{L}\p{M}\d#][\p{L}\p{M}\d.,'’#&/()\r\n -]{1,160}$/u,
};
const IS_CODE = /^[a-z\d]+(?:[./-][a-z\d]+)+$|^[a-z]+[A-Z]|\w\(|^[^\s\d/]*[\d/]\S*$/;
const VOTERS = 12;

/** Adds the names and addresses to `hits`, and the postcodes that only a neighbouring address gives away. */
export function findPeople(text: string, structure: Structure, hits: Hit[]): void {
  const codes = [...text.matchAll(NEVER_A_NAME)].map(({ 0: mark, index }) => ({
    start: index,
    end: index + mark.length,
  }));
  // The rules have already read dates, addresses of mail and the like, and the tagger would only blur their edges.
  const taken = new Uint8Array(text.length);
  for (const { start, end } of [...structure.coded, ...codes, ...hits]) taken.fill(1, start, end);
  const labelled = [...labelledHits(text, structure), ...lineHits(text, structure), ...mailHits(text)];
  const found = [...labelled, ...tag(text).filter((hit) => isCredible(text, hit)), ...findPlainWording(text)]
    .map((hit) => wholeWords(text, hit))
    .flatMap((hit) => outside(text, hit, taken))
    .flatMap((hit) => betweenDelimiters(text, hit, structure.tables));

  const known = new KnownValues();
  for (const { name, start, end, confidence } of [...structure.hits, ...found]) {
    known.learn(`pii:${name}`, text.slice(start, end), confidence);
  }
  for (const { start, end } of found) taken.fill(1, start, end);
  for (const { type, start, end } of known.find(text)) {
    const name = type.slice("pii:".length) as Hit["name"];
    if (taken.subarray(start, end).includes(0)) found.push({ name, start, end, confidence: CONFIDENCE.guess });
  }
  for (const hit of found) hits.push(hit, ...postcodeAfter(text, hit));
}

/** Not a lone everyday word in lower case, a syndrome's eponym, a gene's variant or a quantity. */
export function isCredible(text: string, { start, end }: Range): boolean {
  const value = text.slice(start, end);
  if (SEQUENCE_CHANGE.test(value) || (!value.includes(" ") && text.startsWith(" syndrome", end))) return false;
  const number = /^\d{1,9}(?= ?\S{1,9}$)/.exec(value)?.[0];
  return !EVERYDAY.test(value) && !(number && holdsAt(UNIT_FOLLOWS, text, start + number.length));
}

const LEAD_IN = /(?<=((?:\b(?:Dr|Mrs?|Ms|Mx|Prof|Smt|Shri|Sra?|Mme|Miss)\.? )?(?:\b[OD]['’])?))/y;
const REST_OF_NAME =
  /(?:(?:(?<=\b[OD])['’]|-)\p{Lu}\p{L}{1,30}){1,2}|(?<=\p{L}{2}),? \p{Lu}\.(?= |$)(?! [a-z]{4})|(?<=\bSt\.? \p{L}{2,20})['’]s| (?:d[aeo]s?|del|de la|van|van der|von|bin|al) \p{Lu}\p{L}{1,30}/uy;

const REST_OF_PLACE =
  /(?:,? (?:SNF|ALF|LTACH?|LLC|Inc|Ltd|Corp|Co|(?:Hospital|Clinic|Medical|Health|Cent(?:er|re)|Regional|Memorial|County|School|Pharmacy|Rehab|Group|Associates)(?! ?[:#])|(?:(?:Apt|Unit|Suite|Ste)\.? #?|#)\d{1,5}[A-Z]?)\b){1,3}|['’]s(?! [a-z]{4})/y;
const TRAILING_NUMBER = /(?<=((?: \d{1,9}){1,4}))/y;

/** With its title, and both halves of `O'Brien` or `Maplecrest SNF`, where the tagger took only one. A name ends in no number. */
function wholeWords(text: string, hit: Hit): Hit {
  if (hit.name === "address") return { ...hit, end: endOf(REST_OF_PLACE, text, hit.end) || hit.end };
  if (hit.name !== "name") return hit;
  return {
    ...hit,
    start: hit.start - prefixLength(LEAD_IN, text, hit.start),
    end: endOf(REST_OF_NAME, text, hit.end) || hit.end - prefixLength(TRAILING_NUMBER, text, hit.end),
  };
}

const WORDS = /[\p{L}\d#](?:.*[\p{L}\p{M}\d][.)]?)?/su;

/** The parts of a hit that hold a letter and lie outside what is taken. */
function outside(text: string, hit: Hit, taken: Uint8Array): Hit[] {
  if (!taken.subarray(hit.start, hit.end).includes(1)) return [hit];
  const parts: Hit[] = [];
  for (let from = hit.start, to = from; from < hit.end; from = ++to) {
    while (to < hit.end && !taken[to]) to++;
    const words = WORDS.exec(text.slice(from, to));
    const start = from + (words?.index ?? 0);
    if (words && /\p{L}{2}/u.test(words[0])) parts.push({ ...hit, start, end: start + words[0].length });
  }
  return parts;
}

/**
 * The values under a label for people or places. "Name" may as well head drugs or files, so where the label is not
 * certain the tagger is asked about each value alone, and a column that is mostly names is taken whole.
 */
function labelledHits(text: string, { fields }: Structure): Hit[] {
  return [...groupBy(fields, ({ label }) => label)].flatMap(([{ kind, certain }, column]) => {
    if (kind !== "name" && kind !== "address") return [];
    const values = column.flatMap((field) => plausibleValue(text, field, kind) ?? []);
    const isTagged = ({ start, end }: Hit) =>
      tag(`${kind === "name" ? "Name" : "Location"}: ${text.slice(start, end)}`).length > 0;
    if (certain) return values;
    const sample = values.slice(0, VOTERS);
    return sample.length > 2 && sample.filter(isTagged).length >= 0.7 * sample.length
      ? values
      : values.filter(isTagged);
  });
}

function plausibleValue(text: string, field: Range, name: "name" | "address"): Hit | undefined {
  const content = field.end - field.start < 400 && WORDS.exec(text.slice(field.start, field.end));
  if (!content || text[field.start + content.index - 1] === "[") return undefined;
  const [value] = content;
  if (!LOOKS_LIKE[name].test(value) || NO_VALUE.test(value) || /^(?:true|false)$/.test(value) || IS_CODE.test(value))
    return undefined;
  const start = field.start + content.index;
  return { name, start, end: start + value.length, confidence: CONFIDENCE.label };
}

/** A key with its colon or equals sign, in a form, YAML, a query string or a log line. */
const KEYED =
  /[:=](?<=(?<![\p{L}_])([\p{L}_][\p{L}\d_.'’-]{0,40}(?: [\p{L}\d'’]{1,20}){0,3})["'*]{0,2} {0,20}[:=])\*{0,2}[ \t]{0,40}/gu;
const QUOTED = /"[^"\n]{1,200}"|'[^'\n]{1,200}'/y;
const NOT_NEXT_LABEL = String.raw`(?![\p{L}\p{M}'’-]| ?[:=#(.]\S|:|(?<=\b(?:DOB|MRN|Age|Sex|Date|Phone|MD|RN|DO|NP)))`;
const CAPITALISED = String.raw`[\p{Lu}\p{Lo}][\p{L}\p{M}'’-]{0,30}${NOT_NEXT_LABEL}`;
const BARE_VALUE = {
  name: new RegExp(
    String.raw`${CAPITALISED}(?:(?:\.? |, ?|[+^])(?:(?:van|von|de|del|der|la|da|bin|al) ){0,2}${CAPITALISED}){0,4}`,
    "uy",
  ),
  address: new RegExp(
    String.raw`(?:\d{1,6}[A-Z]? )?${CAPITALISED}(?:\.?,? (?:${CAPITALISED}|#?\d{1,4}[A-Z]?\b)){0,9}`,
    "uy",
  ),
};
const SENTENCE_GOES_ON = /,? [`\p{Ll}](?!\w{0,20}[:=])/uy;
const QUERY_VALUE = /[^&\s"]{1,80}/y;

function lineHits(text: string, structure: Structure): Hit[] {
  const fields: Field[] = [];
  for (const { 0: mark, 1: key = "", index } of text.matchAll(KEYED)) {
    const label = labelOfKey(key);
    if (label?.kind !== "name" && label?.kind !== "address") continue;
    const start = index + mark.length;
    const isQuery = mark === "=" && /[?&]/.test(text.charAt(index - key.length - 1));
    const end = endOf(QUOTED, text, start) || endOf(isQuery ? QUERY_VALUE : BARE_VALUE[label.kind], text, start);
    // In a transcript, a speaker's first word follows "Patient:". The tagger reads such lines better in their context.
    const isSpeech = !label.certain && !/["']/.test(text.charAt(start)) && !isQuery;
    // "To address: Update your settings" goes on as a sentence, and a form's value doesn't.
    const isSentence = /^\p{Lu}/u.test(text.charAt(start)) && holdsAt(SENTENCE_GOES_ON, text, end);
    if (end > 0 && !isSpeech && !isSentence) fields.push({ start, end, label });
  }
  return labelledHits(text, { ...structure, fields });
}

const MAIL_HEADER = /^[> ]{0,8}(?:From|To|Cc|Bcc|Reply-To|Sender):(?:.|\r?\n[ \t]){1,4000}/gim;
/** Found from the address, looking back for the name that stands before it. */
const DISPLAY_NAME =
  /[<[](?=[^\s<>@]{1,71}@)(?<=[:,;>]\s{0,20}("[^"<>@\r\n]{1,80}" ?|[^\s"<>@:,;][^"<>@:;\r\n]{0,80})[<[])/g;
const VCARD = /^(?:(F?N)|ADR)(?:;[^:\r\n]{0,80})?:(?=[^\s])(.{1,200})/gm;

/** Whoever a mail's headers or a vCard name. */
function mailHits(text: string): Hit[] {
  const hit = (name: Hit["name"], start: number, value = "") => ({
    name,
    start,
    end: start + value.length,
    confidence: CONFIDENCE.shape,
  });
  return [
    ...[...text.matchAll(MAIL_HEADER)].flatMap(({ 0: header, index }) =>
      [...header.matchAll(DISPLAY_NAME)].map(({ 1: name = "", index: at }) =>
        hit("name", index + at - name.length + Number(name.startsWith('"')), name.replaceAll('"', "").trimEnd()),
      ),
    ),
    ...[...(text.includes("BEGIN:VCARD") ? text.matchAll(VCARD) : [])].map(
      ({ 0: line, 1: isName, 2: value = "", index }) =>
        hit(isName ? "name" : "address", index + line.length - value.length, value),
    ),
  ];
}

const POSTCODE_AFTER = new RegExp(
  String.raw`(?:['"]?,? ['"]?[A-Z]{2,3})?(?:[,.]?\s{1,2}|['"], ?['"]| - )(${POSTCODE}|(?<=\b(?:NSW|VIC|QLD|SA|WA|TAS|ACT) )\d{4})(?![\w-]| [A-Z][a-z]+ [A-Z])`,
  "y",
);

function postcodeAfter(text: string, { name, end }: Hit): Hit[] {
  const length = name === "address" ? prefixLength(POSTCODE_AFTER, text, end) : 0;
  const { lastIndex } = POSTCODE_AFTER;
  return length > 0 ? [{ name: "zip", start: lastIndex - length, end: lastIndex, confidence: CONFIDENCE.guess }] : [];
}
