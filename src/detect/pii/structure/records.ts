// What the keys of JSON and the elements of XML say: FHIR, CDA, DICOM's JSON, query results, HTML tables, and any labelled key.
import type { Range } from "../../normalise/rewrite.js";
import type { PiiClass } from "../classes.js";
import type { Label } from "../labels.js";
import { labelOfKey, labelRow, readHeader, type Structure } from "./fields.js";
import { addExact, classOfDicomTag } from "./segments.js";
import { type Node, readJson, readXml, TEXT_KEY } from "./trees.js";

/** Keys that only wrap a value: the key above says what it is. */
const WRAPPER = /^(?:#text|[vV]alue|valueString|Alphabetic|stringValue|S|b|strong|span|a)$/;
/** Beside one of those, these keys say what it is: `{"label": "Last name", "value": "Holt"}`. */
const CAPTIONS = ["label", "key", "field", "name", "question", "keyword"];
const CODED =
  /^(?:code|system|unit|units|resourceType|status|codeSystem|codeSystemName|xmlns.*|xsi:.*|root|profile|valueSet|\$schema|gender|use|vr)$/;
const NAME_PART = /^(?:family|given|text|first|last|middle|full)$/i;
const ADDRESS_PART = /^(?:line\d?|text|district|streetAddressLine|streetName|houseNumber|unitID|precinct|locality)$/;
const PERSON = /^(?:Patient|RelatedPerson|Person|Practitioner)\b/;
const SITE = /^(?:Organization|Location)\b/;
const POINTS_TO_PERSON =
  /^(?:patient|individual|requester|recorder|asserter|beneficiary|subscriber|generalPractitioner)$/;
const POINTS_TO_SITE = /^(?:serviceProvider|managingOrganization|custodian|facility)$/;
const OWN_RECORD = /^(?:Patient|RelatedPerson|Person|Practitioner|Encounter|Coverage|Account|Claim|Device)$/;
const REFERENCE =
  /\/(?<=\b(?:Patient|RelatedPerson|Person|Practitioner|Encounter|Coverage|Account|Claim)\/)(?=[A-Za-z.-]{0,40}\d)[A-Za-z\d.-]{0,63}[A-Za-z\d]/g;
const REFERENCE_CLUE = /\/(?<=[a-z]{4}\/)/;
/** HL7's identifier type codes, and the systems and roots that stand for them. */
const IDENTIFIER_TYPES: readonly [RegExp, PiiClass][] = [
  [/["']SS["']|ssn|113883\.4\.1["']/i, "ssn"],
  [/["'](?:DL|PPN|NPI|MD|PRN|DEA)["']|npi|113883\.4\.[36]\b/, "license"],
  [/["'](?:MB|MA|MC|SN|NIIP)["']|member|mbi/, "health-plan"],
  [/["']AN["']|account/, "account"],
];
const COLUMNS = /^(?:col(?:umn)?s?(?:_?names)?|headers?|fields|schema)$/i;
/** Siblings are searched only among this many, so that a huge object costs no more than its size. */
const NEAR_SIBLINGS = 24;
const CELL_DEPTH = 6;

export function readRecords(text: string, found: Structure): void {
  const hasJson = text.includes("{") || text.includes("[[") || text.includes("[\n");
  if (text.includes("/") && REFERENCE_CLUE.test(text)) {
    for (const { 0: id, index } of text.matchAll(REFERENCE)) addExact(found, "mrn", index + 1, id.slice(1));
  }
  const hasXml = text.includes("</") || text.includes("/>");
  if (!hasJson && !hasXml) return;
  const nodes = [...(hasJson ? readJson(text) : []), ...(hasXml ? readXml(text) : [])];
  const record = new RecordReader(text, found);
  for (const node of nodes) {
    if (node.children) record.readTable(node);
    else record.readValue(node);
  }
}

/** The object or element that a node is in, past any arrays. */
function ownerOf(node: Node | undefined): Node | undefined {
  return node?.parent?.isArray ? node.parent.parent : node?.parent;
}

class RecordReader {
  readonly #text: string;
  readonly #found: Structure;

  constructor(text: string, found: Structure) {
    this.#text = text;
    this.#found = found;
  }

  readValue(leaf: Node): void {
    let node = leaf;
    for (let level = 0; level < 3 && WRAPPER.test(node.key); level++) node = ownerOf(node) ?? node;
    const owner = ownerOf(node);
    const { start, end } = leaf;
    const exact = this.#standardClass(node, owner);
    if (exact) {
      const scheme = /^(?:tel|fax):/.exec(this.#slice(leaf))?.[0].length ?? 0;
      addExact(this.#found, exact, start + scheme, this.#text.slice(start + scheme, end));
    } else if (this.#isCoded(node, owner)) this.#found.coded.push({ start, end });
    else {
      const label = (node !== leaf && this.#caption(leaf)) || labelOfKey(node.key) || this.#nested(node, owner);
      if (label) this.#found.fields.push({ start, end, label });
    }
  }

  /** Rows under a list of column names, an array of rows whose first is the header, or an HTML table. */
  readTable(node: Node): void {
    const rows = node.key === "table" && !node.isArray ? htmlRows(node) : arrayRows(node);
    if (rows.length === 0) return;
    const names = node.isArray && node.parent?.children?.slice(0, NEAR_SIBLINGS).find(({ key }) => COLUMNS.test(key));
    const columns =
      names && names !== node ? names.children?.map((each) => this.#child(each, "name") ?? each) : undefined;
    const header = readHeader(this.#text, columns ?? rows.shift() ?? []);
    for (const row of rows) labelRow(this.#text, row, header, this.#found);
  }

  #standardClass(node: Node, owner: Node | undefined): PiiClass | undefined {
    const { key } = node;
    const above = owner?.key ?? "";
    if (key.length === 8 && classOfDicomTag(key)) return classOfDicomTag(key);
    if (key === "DicomAttribute") return classOfDicomTag(this.#sibling(node, "tag"));
    if (/^(?:name|humanName|valueHumanName)$/i.test(above) && NAME_PART.test(key)) return "name";
    if (/(?:^addr|address)$/i.test(above) && ADDRESS_PART.test(key)) return "address";
    if (/^(?:lat|lon|lng|latitude|longitude)$/i.test(key)) return "address";
    if (key === "telecom")
      return /@|\/\//.test(this.#around(node)) ? undefined : this.#around(node).includes("fax") ? "fax" : "phone";
    if ((/identifier$/i.test(key) && node.children) || (key === "extension" && above === "id")) {
      const around = this.#around(node.children ? node : (owner as Node));
      return IDENTIFIER_TYPES.find(([pattern]) => pattern.test(around))?.[1] ?? "mrn";
    }
    if (key === "display") {
      const target = this.#sibling(owner, "reference");
      if (PERSON.test(target) || POINTS_TO_PERSON.test(above)) return "name";
      return SITE.test(target) || POINTS_TO_SITE.test(above) ? "address" : undefined;
    }
    if (key !== "id" && key !== "name") return undefined;
    const resource = this.#sibling(owner, "resourceType") || above;
    if (key === "id") return OWN_RECORD.test(resource) ? "mrn" : undefined;
    if (/^patient$|Person$/i.test(resource)) return "name";
    return SITE.test(resource) || /Organization$/.test(above) ? "address" : undefined;
  }

  #isCoded({ key }: Node, owner: Node | undefined): boolean {
    if (key === "displayName") return this.#child(owner, "code") !== undefined;
    return (
      CODED.test(key) ||
      (key === "display" && this.#child(owner, "code") !== undefined) ||
      (key === "url" && owner?.key === "extension")
    );
  }

  #caption(leaf: Node): Label | undefined {
    const caption = CAPTIONS.map((key) => this.#sibling(leaf.parent, key)).find(Boolean);
    return caption ? labelOfKey(caption) : undefined;
  }

  /** `{"patient": {"id": …}}` reads as "patient id". */
  #nested({ key }: Node, owner: Node | undefined): Label | undefined {
    return owner && /^(?:id|number|no)$/i.test(key) ? labelOfKey(`${owner.key} ${key}`) : undefined;
  }

  #child(node: Node | undefined, key: string): Node | undefined {
    return node?.children?.find((child, at) => child.key === key || at === NEAR_SIBLINGS);
  }

  #sibling(owner: Node | undefined, key: string): string {
    const child = this.#child(owner, key);
    const value = child?.key === key && (child.children ? this.#child(child, "value") : child);
    return value ? this.#slice(value) : "";
  }

  /** The start of a container's text, with an element's attributes. */
  #around({ start, end, children }: Node): string {
    const from = Math.min(start, children?.[0]?.start ?? start);
    return this.#text.slice(from, Math.min(end, from + 600));
  }

  #slice({ start, end }: Range): string {
    return this.#text.slice(start, end);
  }
}

function arrayRows({ isArray, children = [] }: Node): Range[][] {
  return isArray && children[0]?.isArray ? children.map((row) => (row.children ?? []).map(cellRange)) : [];
}

function htmlRows({ children = [] }: Node): Range[][] {
  const rows = children
    .flatMap((child) => (child.key === "tr" ? child : (child.children ?? [])))
    .filter(({ key }) => key === "tr");
  return rows.map((row) => (row.children ?? []).filter(({ key }) => key === "td" || key === "th").map(cellRange));
}

/** A cell's own value, or the first text inside it. */
function cellRange(cell: Node): Range {
  let inner: Node | undefined = cell;
  for (let depth = 0; inner?.children; depth++) {
    inner = depth < CELL_DEPTH ? inner.children.find(({ key, children }) => key === TEXT_KEY || children) : undefined;
  }
  return inner ?? { start: cell.start, end: cell.start };
}
