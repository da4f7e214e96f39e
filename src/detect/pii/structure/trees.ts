// JSON and XML as trees. Both readers are lenient: the text may be cut short, or be a log with JSON in it, and its
// escapes are already undone, so a string can hold bare quotes.
import type { Range } from "../../normalise/rewrite.js";

/** A value, or a container of values. An array's items have the array's key. An XML attribute is a child of its element. */
export interface Node extends Range {
  key: string;
  parent: Node | undefined;
  /** Absent from a plain value. */
  children?: Node[];
  isArray?: boolean;
}

/** The key of the text inside an XML element. */
export const TEXT_KEY = "#text";

function addNode(nodes: Node[], node: Node): Node {
  node.parent?.children?.push(node);
  nodes.push(node);
  return node;
}

// Strings take either quote, as Python prints them. One that opens with a bracket and a quote holds more JSON.
const JSON_TOKEN =
  /(?<=[{[(,:]\s{0,200})(?:"(?![{[]+\s{0,200}["'])([^"\n]{0,2000})"|'([^'\n]{0,2000})'|(-?\d[\d.]{0,40}|null|true|false|None))(?=\s{0,200}(?:(:)|[,}\])]|$))|\{(?=\s{0,200}["'}])|\[(?=\s{0,200}(?:[[\]{"'\d-]|null))|[}\]]/g;

export function readJson(text: string): Node[] {
  const nodes: Node[] = [];
  let open: Node | undefined;
  let key = "";
  for (const { 0: token, 1: double, 2: single, 3: bare, 4: colon, index } of text.matchAll(JSON_TOKEN)) {
    const string = double ?? single;
    const own = open?.isArray ? open.key : key;
    key = "";
    if (colon) key = string ?? "";
    else if (token === "{" || token === "[") {
      open = addNode(nodes, {
        key: own,
        parent: open,
        start: index,
        end: text.length,
        children: [],
        isArray: token === "[",
      });
    } else if (string !== undefined || bare) {
      const start = bare ? index : index + 1;
      if (open) addNode(nodes, { key: own, parent: open, start, end: start + (string ?? token).length });
    } else if (open && open.isArray === (token === "]")) {
      open.end = index + 1;
      open = open.parent;
    }
  }
  return nodes;
}

const XML_TAG = /<(\/?)(?:[\w.-]{1,40}:)?([A-Za-z][\w.-]{0,60})((?:\s[^<>]{0,2000})?\/?)>/g;
const ATTRIBUTE = /\s([\w:.-]{1,60})=(?:"([^"]*)"|'([^']*)')/g;
const VOID_ELEMENT = /^(?:br|hr|img|input|meta|link|col)$/i;
/** HTML lets these stay open until the next one. */
const CLOSED_BY_NEXT = /^(?:t[dhr]|li|d[td])$/;
const MAX_UNCLOSED = 8;

export function readXml(text: string): Node[] {
  const nodes: Node[] = [];
  let open: Node | undefined;
  let textStart = 0;
  for (const { 0: tag, 1: isEnd, 2: name = "", 3: rest = "", index } of text.matchAll(XML_TAG)) {
    const key = /^[A-Z]{1,5}$/.test(name) ? name.toLowerCase() : name;
    const content = text.slice(textStart, index);
    const start = index - content.trimStart().length;
    if (open && start < index)
      addNode(nodes, { key: TEXT_KEY, parent: open, start, end: start + content.trim().length });
    textStart = index + tag.length;

    const closed =
      isEnd || CLOSED_BY_NEXT.test(key) ? findOpen(open, key, isEnd ? MAX_UNCLOSED : key === "tr" ? 2 : 1) : undefined;
    for (; closed && open && open !== closed.parent; open = open.parent) open.end = index;
    if (isEnd) continue;
    const element = addNode(nodes, { key, parent: open, start: textStart, end: textStart, children: [] });
    for (const { 0: whole, 1: attribute = "", 2: double, 3: single = "", index: at } of rest.matchAll(ATTRIBUTE)) {
      const end = textStart - 1 - rest.length + at + whole.length - 1;
      addNode(nodes, { key: attribute, parent: element, start: end - (double ?? single).length, end });
    }
    if (!rest.endsWith("/") && !VOID_ELEMENT.test(key)) open = element;
  }
  return nodes;
}

function findOpen(from: Node | undefined, key: string, levels: number): Node | undefined {
  return !from || levels === 0 ? undefined : from.key === key ? from : findOpen(from.parent, key, levels - 1);
}
