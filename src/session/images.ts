import { decodeHTML } from "entities/decode";
import { cached } from "../base/collections.js";
import { judgeLink } from "./links.js";
import type { Provenance } from "./provenance.js";

const REMOTE = /(?:https?:|[/\\]{2})[^\s"'<>()]*/gi;
const PLAIN_IMAGE = /^!\[([^[\]\\`<\n]{0,300})\]\(([^\s()<>\\]{1,2000})(?: "[^"\\\n]{0,200}")?\)/;
const OPENING = /!\[|<(?:img|image|source|video|audio|input|object|embed|iframe)(?=[\s/])|url\(/gi;
const HALF_OPENING = /(?:!|<[a-z]{0,6}|u|ur|url)$/i;
const TARGET = /\][(:]/g;
const MAX_TARGET_CHARS = 4_000;

/**
 * Defuses every image in an answer that would load from an address that nobody trusted, since showing it would hand
 * that address whatever the model wrote into it. Renderers disagree on odd Markdown, so this is no parser: it breaks
 * every opening that such an address could complete. Returns the text from `start` on, and how many it broke.
 */
export function defuseImages(answer: string, provenance: Provenance, start = 0): { text: string; defused: number } {
  if (!provenance.holdsUntrusted || answer.search(OPENING) < 0) return { text: answer.slice(start), defused: 0 };
  const judged = new Map<string, boolean>();
  const isUntrusted = (value: string) =>
    cached(judged, value, () => judgeLink(provenance, { value }, "load") !== undefined);
  const loadsUntrusted = (written: string) => {
    // A browser drops line breaks inside an address, and Markdown and CSS have their own escapes.
    const plain = decodeHTML(written)
      .replace(/[\t\r\n]/g, "")
      .replace(/;base64,[\w+/=]+/g, "");
    const forms = [plain, plain.replace(/\\([^\\\w])/g, "$1")];
    return /\\[\da-f]{2}/i.test(plain) || forms.some((form) => (form.match(REMOTE) ?? []).some(isUntrusted));
  };

  const targets = [...answer.matchAll(TARGET)].filter(({ index }) => loadsUntrusted(readTarget(answer, index + 2)));
  const isDefined = targets.some(([mark]) => mark === "]:");
  const lastTarget = targets.at(-1)?.index ?? -1;
  let text = "";
  let copied = start;
  let defused = 0;
  for (const { 0: opening, index } of answer.matchAll(OPENING)) {
    if (index < copied) continue;
    const ahead = answer.slice(index, index + MAX_TARGET_CHARS);
    const [whole, label, address = ""] = PLAIN_IMAGE.exec(ahead) ?? [];
    let replacement: string | undefined;
    if (whole) replacement = loadsUntrusted(address) ? `(image not loaded${label ? `: ${label}` : ""})` : undefined;
    else if (opening === "![") replacement = isDefined || index < lastTarget ? "!\\[" : undefined;
    else if (opening.startsWith("<"))
      replacement = mayLoad(ahead, loadsUntrusted) ? `&lt;${opening.slice(1)}` : undefined;
    else replacement = mayLoad(ahead, loadsUntrusted) ? "url (" : undefined;
    if (replacement === undefined) continue;
    text += answer.slice(copied, index) + replacement;
    copied = index + (whole ?? opening).length;
    defused++;
  }
  return { text: text + answer.slice(copied), defused };
}

/** What follows `](` or `]:`, past any spaces and quote marks, up to the end of the address. */
function readTarget(answer: string, start: number): string {
  const ahead = answer.slice(start, start + MAX_TARGET_CHARS);
  const target = ahead.replace(/^[\s>]+/, "");
  // Padding that fills the reach could hide any address.
  return target === "" && ahead.length === MAX_TARGET_CHARS
    ? "//padding.invalid"
    : (/^<[^>]*|^\S*/.exec(target)?.[0] ?? "");
}

/** Whether the tag or `url(` at the start of `ahead` holds an untrusted address, or runs on too long to tell. */
function mayLoad(ahead: string, loadsUntrusted: (text: string) => boolean): boolean {
  const closer = findCloser(ahead);
  return closer === undefined
    ? ahead.length === MAX_TARGET_CHARS || loadsUntrusted(ahead)
    : loadsUntrusted(ahead.slice(0, closer));
}

function findCloser(ahead: string): number | undefined {
  const closer = ahead.startsWith("<") ? ">" : ")";
  let quote = "";
  for (const { 0: mark, index } of ahead.matchAll(/["'>)]/g)) {
    if (mark === closer && quote === "") return index;
    if (mark === quote) quote = "";
    // A quote mark opens a value only after `=` or `(`.
    else if (quote === "" && /["']/.test(mark) && /[=(]$/.test(ahead.slice(0, index).trimEnd())) quote = mark;
  }
  return undefined;
}

/**
 * How much of an unfinished answer can be defused now, with the same result whatever follows. A `![` that opens no
 * plain image is never decided, because the definition that completes it may come last.
 */
export function countDecided(unfinished: string): number {
  const tail = unfinished.slice(-8);
  const end = unfinished.length - (HALF_OPENING.exec(tail)?.[0].length ?? 0);
  // Openings can overlap, and a cut must not fall inside any of them.
  let groupStart = 0;
  let groupEnd = 0;
  for (const { 0: opening, index } of unfinished.matchAll(OPENING)) {
    if (index >= groupEnd) groupStart = index;
    const ahead = unfinished.slice(index, index + MAX_TARGET_CHARS);
    const length =
      opening === "![" ? PLAIN_IMAGE.exec(ahead)?.[0].length : (findCloser(ahead) ?? MAX_TARGET_CHARS - 1) + 1;
    if (length === undefined || index + length > end) return groupStart;
    groupEnd = Math.max(groupEnd, index + length);
  }
  return end;
}
