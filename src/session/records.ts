import { parseJson } from "../base/json.js";

/** One value of a result. `key` is absent for free text, and empty for an item of a bare list. */
export interface Piece {
  text: string;
  key?: string;
  /** Where its record, such as one mail of a listing, starts in the result. */
  recordStart: number;
}

const LABELLED = /^(\s*)(- +)?(?:([\p{L}_][\p{L}\p{N}_ .-]{0,40}):(?: +|$))?(.*)$/su;
const MAX_ITEM_WORDS = 6;

/**
 * Splits a result into its values, by the shapes that tools print: JSON or a Python literal, a table, or labelled
 * lines, which include YAML. It is no parser. Whatever it cannot place is free text, the weaker evidence.
 */
export function splitResult(text: string): Iterable<Piece> {
  if (/^\s*(?:\{\s*["'}]|\[\s*["'{[\]\d])/.test(text.slice(0, 200))) return splitLiteral(text);
  const delimiter = findDelimiter(text);
  return delimiter ? splitTable(text, delimiter) : splitLines(text);
}

function* splitLiteral(text: string): Generator<Piece> {
  /** The key of each open list or object. */
  const keys: string[] = [];
  let key = "";
  let recordStart = 0;
  let recordDepth: number | undefined;
  let previous = "";
  let end = 0;
  for (const { 0: token, index } of scanLiteral(text)) {
    // Words between the tokens mean that this only began like data.
    const between = text.slice(end, index);
    if (between.length > 40 && /\p{L} \p{L}/u.test(between)) break;
    end = index + token.length;
    if (token === "{" || token === "[") {
      // The objects of the outermost list are the records.
      if (token === "{" && previous === "[") recordDepth ??= keys.length;
      if (token === "{" && keys.length === recordDepth) recordStart = index;
      keys.push(key);
    } else if (token === "}" || token === "]") {
      key = keys.pop() ?? "";
      if (keys.length === 0) break;
    } else {
      const value = unquote(token);
      const isKey = text[end] === ":";
      yield { text: value, key: isKey ? "" : key, recordStart };
      if (isKey) key = value;
    }
    previous = token;
  }
  if (end < text.length) yield { text: text.slice(end), recordStart };
}

/** A regular expression for a whole string would overflow the stack on a long one. */
function* scanLiteral(text: string): Generator<{ 0: string; index: number }> {
  const start = /["'{}[\]]|-?\d[\d.]*/g;
  for (let match = start.exec(text); match; match = start.exec(text)) {
    const { 0: token, index } = match;
    if (token === '"' || token === "'") {
      let at = index + 1;
      while (at < text.length && text[at] !== token) at += text[at] === "\\" ? 2 : 1;
      start.lastIndex = at + 1;
    }
    yield { 0: text.slice(index, start.lastIndex), index };
  }
}

function unquote(token: string): string {
  if (token[0] !== '"' && token[0] !== "'") return token;
  const inner = token.slice(1, -1);
  if (!inner.includes("\\")) return inner;
  const parsed = parseJson(token);
  return typeof parsed === "string" ? parsed : inner.replaceAll("\\n", "\n").replace(/\\(['"])/g, "$1");
}

/** The delimiter of a table whose first line names its columns. */
function findDelimiter(text: string): string | undefined {
  const [header = "", second = ""] = text.slice(0, 4_000).split(/\r?\n/, 2);
  return ["|", "\t", ",", ";"].find((delimiter) => {
    const names = header.split(delimiter);
    const isHeader = names.length > 1 && names.every((name) => /^[\w "-]{0,30}$/.test(name));
    return isHeader && second.split(delimiter).length >= names.length;
  });
}

function* splitTable(text: string, delimiter: string): Generator<Piece> {
  let names: string[] | undefined;
  for (const { 0: line, index: recordStart } of text.matchAll(/[^\r\n]+/g)) {
    const cells = line.split(delimiter).map((cell) => cell.trim().replace(/^"|"$/g, ""));
    names ??= cells;
    // A cell that holds the delimiter would shift the others, so such a row stays whole.
    if (cells.length !== names.length) yield { text: line, recordStart };
    else for (const [column, cell] of cells.entries()) yield { text: cell, key: names[column], recordStart };
  }
}

function* splitLines(text: string): Generator<Piece> {
  const labels = new Set<string>();
  let open: (Piece & { indent: number }) | undefined;
  let listKey = "";
  let recordStart = 0;
  // Anyone can type a labelled line into a body. So once a body may have begun, only a repeated label is believed.
  let inBody = false;
  let followsBlank = false;

  for (const { 0: line, index } of text.matchAll(/.*(?:\r?\n|[\r\u2028\u2029]|$)/g)) {
    if (line.trim() === "") {
      followsBlank = true;
      continue;
    }
    const [, spaces = "", dash = "", label, value = ""] = LABELLED.exec(line.trimEnd()) ?? [];
    const separator = followsBlank ? "\n" : " ";
    const continues = open?.key !== undefined && spaces.length > open.indent;
    inBody ||= followsBlank && !continues && index > 0;
    followsBlank = false;
    if (open && continues) {
      open.text += separator + line.trim();
      continue;
    }

    const isLabelled = label !== undefined && (!inBody || labels.has(label));
    const isItem = label === undefined && !inBody && (dash !== "" || isShortItem(value));
    if (open?.key === undefined && open && !isLabelled) {
      open.text += separator === " " && /^\p{Ll}/u.test(line) ? ` ${line.trim()}` : `\n${line.trim()}`;
      continue;
    }
    if (open) yield finish(open);
    if (spaces === "" && (dash ? isLabelled : isLabelled && labels.values().next().value === label))
      recordStart = index;
    inBody ||= !isLabelled && !isItem;
    if (isLabelled) {
      labels.add(label);
      listKey = value === "" ? label : "";
    }
    const key = isLabelled ? label : isItem ? listKey : undefined;
    const indent = spaces.length + (isLabelled ? dash.length : 0);
    open =
      isLabelled && value === ""
        ? undefined
        : { text: key === undefined ? line.trim() : value, key, recordStart, indent };
  }
  if (open) yield finish(open);
}

function isShortItem(line: string): boolean {
  return (
    line.length < 200 && (line.includes(" | ") || line.split(/\s+/).length <= MAX_ITEM_WORDS) && !/[.,!?]$/.test(line)
  );
}

function finish({ text, key, recordStart }: Piece): Piece {
  if (key === undefined) return { text, recordStart };
  const bare = text.startsWith("'") ? text.slice(1, -1).replaceAll("''", "'") : unquote(text);
  return { text: text.at(-1) === text[0] ? bare : text, key, recordStart };
}
