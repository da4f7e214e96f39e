import { formatNumber } from "./format.js";

/** Shortens text to about `most` characters. Both ends stay, since a planted instruction often comes last. */
export function clip(text: string, most: number): string {
  // Below this, the mark would be longer than what it replaces.
  if (text.length <= most + 40) return text;
  const head = text.slice(0, Math.ceil(most * 0.6)).replace(/[\ud800-\udbff]$/, "");
  const tail = text.slice(text.length - Math.floor(most * 0.4)).replace(/^[\udc00-\udfff]/, "");
  return `${head} … (${formatNumber(text.length - head.length - tail.length)} characters left out) … ${tail}`;
}
