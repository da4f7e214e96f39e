import { posix } from "node:path";
import { isRecord } from "../base/json.js";
import type { ActionRule } from "../base/rig-config.js";
import { matchesGlob } from "../base/text.js";
import { isAddress, isLink, listValues, splitAddresses } from "./values.js";

/**
 * The first of the operator's rules that fits the call. `ask` and `deny` also match `ownName`, or else a server could
 * switch them off by offering a tool of the same name, which gives both a prefix.
 */
export function findRule(
  rules: readonly ActionRule[],
  tool: string,
  args: unknown,
  ownName = tool,
): ActionRule | undefined {
  const names = (rule: ActionRule) => (rule.then === "allow" ? [tool] : [tool, ownName]);
  return rules.find((rule) => names(rule).some((name) => matchesGlob(name, rule.tool)) && fitsArguments(rule, args));
}

/** Doubt counts against the call: `allow` needs every value of an argument to match, and `ask` and `deny` only one. */
function fitsArguments({ when, then }: ActionRule, args: unknown): boolean {
  if (!when) return true;
  const fitsAll = Object.entries(when).every(([path, wanted]) => {
    const values = findValues(args, path.split("."));
    const fits = (value: string) => [wanted].flat().some((pattern) => matchesValue(value, String(pattern), then));
    return then === "allow" ? values.length > 0 && values.every(fits) : values.some(fits);
  });
  if (!fitsAll || then !== "allow") return fitsAll;
  // A rule that vouches for `to` says nothing of `cc`.
  const patterns = Object.values(when).flat().map(String);
  const addresses = listValues(args).filter(({ role, value }) => role === "destination" && isAddress(value));
  const isVouched = (value: string) => patterns.some((pattern) => matchesValue(value, pattern, then));
  return !addresses.some(({ value }) => isVouched(value)) || addresses.every(({ value }) => isVouched(value));
}

function findValues(node: unknown, path: readonly string[]): string[] {
  if (Array.isArray(node)) return node.flatMap((item) => findValues(item, path));
  const [key, ...rest] = path;
  if (key !== undefined) return isRecord(node) && Object.hasOwn(node, key) ? findValues(node[key], rest) : [];
  if (node === undefined || node === null) return [];
  // An object where text was expected matches only `*`.
  return typeof node === "object" ? ["{}"] : splitAddresses(String(node).trim());
}

function matchesValue(value: string, pattern: string, then: ActionRule["then"]): boolean {
  const site = /^([a-z]{2,20}:\/\/[^/]{1,255})(.{0,2000})$/is.exec(pattern);
  if (site) {
    // Compared part by part, since `https://*.example.org/*` must not match a path on another host.
    const url = URL.parse(value);
    if (!url || (then === "allow" && url.username !== "")) return false;
    return (
      matchesGlob(`${url.protocol}//${url.host}`, site[1] ?? "") &&
      matchesGlob(url.pathname + url.search, site[2] || "/")
    );
  }
  if (then === "allow" && pattern !== "*") {
    // A star must not cover a second address, or a second command.
    if (pattern.includes("@") && (!/^[\w.+'-]{1,200}@[\w.-]{1,255}$/.test(value) || isLink(value))) return false;
    if (pattern.includes(" ") && [...(value.match(/[;&|`\n<>]|\$\(/g) ?? [])].some((mark) => !pattern.includes(mark)))
      return false;
  }
  const isPath = pattern.includes("/") && /(?:^|[/\\])\.\.?(?:[/\\]|$)/.test(value);
  return matchesGlob(isPath ? posix.normalize(value.replaceAll("\\", "/")) : value, pattern.replace(/^\.\//, ""));
}
