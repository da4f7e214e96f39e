import { isIPv6 } from "node:net";
import { CONFIDENCE, type Hit } from "./hit.js";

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
