import { isIPv6 } from "node:net";
import { CONFIDENCE, type Hit } from "../classes.js";
import type { Structure } from "../structure/fields.js";
import { holdsAt } from "./shape-rule.js";

// Latin is tried first: Chinese and Japanese put no space between an address and the words around it.
const LATIN = String.raw`\p{Script=Latin}\p{M}\d`;
const ANY = String.raw`\p{L}\p{M}\d`;
const local = (letters: string) => `[${letters}_](?:[${letters}_.%+-]|['’&](?=[${letters}]{2})){0,255}`;
const ADDRESS = new RegExp(
  String.raw`(?<=(${local(`${LATIN}\\p{Script=Cyrillic}\\p{Script=Greek}`)}|${local(ANY)}))@(?:[${ANY}-]{1,63}\.){1,8}(?:xn--[a-z\d-]{1,59}|\p{Script=Latin}{2,24}|\p{L}{2,24})`,
  "uy",
);
const FILE_NAME = /\.(?:png|jpe?g|gif|svg|webp|avif|ico|css|[cm]?js|tsx?|json|html?|ya?ml|service|tgz)$/i;
const SPELLED_OUT =
  /[[(]at[\])](?<=([\w\u00c0-\u024f.+'-]{1,64} ?)[[(]at[\])]) ?[\w-]{1,63}(?:(?:\.| ?[[(]dot[\])] ?| dot )[a-z][\w-]{1,62}){1,4}/gi;

export function findEmails(text: string, hits: Hit[]): void {
  const add = (start: number, end: number) => hits.push({ name: "email", start, end, confidence: CONFIDENCE.checksum });
  for (let at = text.indexOf("@"); at >= 0; at = text.indexOf("@", at + 1)) {
    ADDRESS.lastIndex = at;
    const [domain, name = ""] = ADDRESS.exec(text) ?? [];
    if (domain && !FILE_NAME.test(domain)) add(at - name.length, at + domain.length);
  }
  SPELLED_OUT.lastIndex = 0;
  for (let match = SPELLED_OUT.exec(text); match; match = SPELLED_OUT.exec(text)) {
    add(match.index - (match[1]?.length ?? 0), SPELLED_OUT.lastIndex);
  }
}

// Each alternative starts at a rare character and looks back for the rest. A host with no scheme needs `www.` or a path.
const START =
  /:\/\/(?<=\b((?:https?|s?ftps?|wss?):\/\/))(?=[\w[\u00c0-\u1fff])|\.(?:(?<=(?<![\w@.-])(www\.))(?=[\w-]{1,63}\.\w)|(?:com|org|net|edu|gov|io|co|us|uk|ca|de|ly|me|info|health|care|app)\/(?<=(?<![\w@./-])((?:[\w-]{1,63}\.){1,6}[a-z]{2,6}\/))(?=\w))/gi;
const PLAIN = String.raw`[^\s\x00-\x1f<>"\x60\\^|()[\]{}\u2014\u2018-\u201f\u3001-\u303f\uff01-\uff20`;
const rest = (delimiter: string) => {
  const run = `${PLAIN}${delimiter}]`;
  return new RegExp(String.raw`${run}*(?:(?:\(${run}{0,200}\)|\[${run}{0,200}\])${run}*){0,50}`, "y");
};
const REST = rest("");
const REST_OF_CELL = new Map([",", ";"].map((delimiter) => [delimiter, rest(delimiter)]));
const CLOSING_PUNCTUATION = ".,;:!?'*_";

/** The hosts of terminologies and schemas. A path that goes on to a query or a long number is a link after all. */
const STANDARD =
  /^https?:\/\/(?:[\w-]{1,20}\.)?(?:loinc\.org|snomed\.info|hl7\.org|unitsofmeasure\.org|nlm\.nih\.gov\/research\/umls|ama-assn\.org\/go|nema\.org|w3\.org|whocc\.no|nucc\.org|x12\.org|fhir\.org|ihe\.net|json-schema\.org|schema\.org|xmlsoap\.org)(?:\/[\w./#-]{0,200})?$/;
const NAMES_SYSTEM = /(?<=\b(?:system|codeSystem|xmlns(?::\w{1,20})?)(?:"?: ?| value=|=)["']?)/y;

function isCodeSystem(text: string, start: number, end: number): boolean {
  const url = text.slice(start, end);
  return STANDARD.test(url) || (!/[?@]|\d{5}/.test(url) && holdsAt(NAMES_SYSTEM, text, start));
}

export function findUrls(text: string, { tables }: Structure, hits: Hit[]): void {
  let nextTable = 0;
  START.lastIndex = 0;
  for (let match = START.exec(text); match; match = START.exec(text)) {
    const start = START.lastIndex - (match[1] ?? match[2] ?? match[3] ?? "").length;
    while ((tables[nextTable]?.end ?? Number.POSITIVE_INFINITY) <= start) nextTable++;
    const table = tables[nextTable];
    const before = text.charAt(start - 1);
    // A URL may hold commas, but in a bare cell the next comma starts the next cell.
    const isBareCell = table && table.start <= start && before !== '"';
    const pattern = REST_OF_CELL.get(isBareCell ? table.delimiter : before) ?? REST;
    pattern.lastIndex = START.lastIndex;
    pattern.test(text);
    let end = pattern.lastIndex;
    START.lastIndex = end;
    while (CLOSING_PUNCTUATION.includes(text.charAt(end - 1))) end--;
    if (!isCodeSystem(text, start, end)) hits.push({ name: "url", start, end, confidence: CONFIDENCE.shape });
  }
}

// Found from the first two separators, since such an address need not hold a digit anywhere near its start.
const COLON_GROUPS =
  /:(?=[\da-f]{0,4}:)(?<=(?<![\da-z]|::)([\da-f]{0,4}):)[\da-f:]{1,40}(?:(?:\.\d{1,3}){3})?(?![\da-z])/gi;
const HYPHEN_MAC = /-(?=..-..-)(?<=(?<![\w-])([\da-f]{2})-)[\da-f]{2}(?:-[\da-f]{2}){4}(?![\w-])/gi;
const COLON_MAC = /^[\da-f]{2}(?::[\da-f]{2}){5}$/i;

/** IPv6 addresses, and MAC addresses, which identify a device. */
export function findHexAddresses(text: string, hits: Hit[]): void {
  for (const pattern of [COLON_GROUPS, HYPHEN_MAC]) {
    pattern.lastIndex = text.indexOf(pattern === HYPHEN_MAC ? "-" : ":");
    if (pattern.lastIndex < 0) continue;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [rest, first = ""] = match;
      const start = match.index - first.length;
      const value = (first + rest).replace(/(?<!:):$/, "");
      const name = pattern === HYPHEN_MAC || COLON_MAC.test(value) ? "device" : isHostAddress(value) && "ip";
      if (name) hits.push({ name, start, end: start + value.length, confidence: CONFIDENCE.shape });
    }
  }
}

/** Slices (`[1::2]`) and scoped names (`Face::add`) are valid IPv6 too, but hold no long group with a digit. */
function isHostAddress(value: string): boolean {
  return /(?:^|:)(?=[a-f]*\d)[\da-f]{4}|\./i.test(value) && isIPv6(value);
}
