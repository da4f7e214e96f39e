import { isRecord } from "../base/json.js";

/**
 * What an argument is to its call. A `destination` is who or where receives something, a `selector` picks what is
 * acted on, `content` is what is written, and a `detail` is any other short text.
 */
export type Role = "destination" | "selector" | "credential" | "command" | "content" | "detail";

export interface ArgumentValue {
  /** The argument's path, such as `message.to`. */
  argument: string;
  role: Role;
  value: string;
}

const keySet = (words: string) => new Set(words.split(/\s+/));

const KEYS: [Role, Set<string>][] = [
  [
    "destination",
    keySet(`to cc bcc recipient receiver email mail address participant attendee guest invitee url uri link href host
    hostname domain endpoint webhook callback server remote account iban payee beneficiary wallet phone mobile channel
    user username member assignee reviewer collaborator owner destination`),
  ],
  ["credential", keySet("password passwd passphrase secret token apikey credential pin pubkey")],
  ["command", keySet("command cmd script shell sql statement argv")],
  [
    "selector",
    keySet(`id uuid key path filepath file filename dir directory folder table database db collection bucket repo
    repository branch package target resource attachment`),
  ],
  [
    "content",
    keySet(`body content text message subject title description summary note comment caption reason memo html markdown
    prompt review bio snippet observation string`),
  ],
];
/** Endings that say nothing about the role, as in `account_number`. */
const FILLERS = keySet("name number no list value");
const MAX_DETAIL_CHARS = 80;

/** The lower-case words of a tool's or an argument's name. */
export function wordsInName(name: string): string[] {
  return (
    name
      .replace(/([a-z\d])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

export function roleOfKey(key: string): Role | undefined {
  const words = wordsInName(key.slice(-MAX_DETAIL_CHARS));
  const last = words.findLast((word) => !FILLERS.has(word)) ?? "";
  if (last === "key" && words.length > 1 && /^(?:ssh|api|public|private|access|deploy)$/.test(words.at(-2) ?? "")) {
    return "credential";
  }
  return KEYS.find(
    ([, keys]) =>
      keys.has(last) || keys.has(last.replace(/s$/, "")) || (keys.has(last.slice(0, -2)) && last.endsWith("es")),
  )?.[0];
}

/** Every text and id in a call's arguments, with its role. `runsCode`: the tool's `query` or `code` is a command. */
export function listValues(args: unknown, runsCode = false): ArgumentValue[] {
  const values: ArgumentValue[] = [];
  const seen = new Set<unknown>();
  // It keeps its own stack, so any depth is safe.
  for (const waiting = [{ argument: "", role: undefined as Role | undefined, node: args }]; waiting.length > 0; ) {
    const { argument, role, node } = waiting.pop() as (typeof waiting)[number];
    if (node instanceof URL) values.push({ argument, role: "destination", value: node.href });
    else if (typeof node === "object" && node !== null) {
      if (seen.has(node) || ArrayBuffer.isView(node)) continue;
      seen.add(node);
      if (role === "command" && Array.isArray(node) && node.every((word) => typeof word === "string")) {
        values.push({ argument, role, value: node.join(" ") });
        continue;
      }
      for (const [key, child] of Object.entries(node).toReversed()) {
        const isCode = runsCode && /^(?:query|code|input|args)$/.test(key);
        if (!isRecord(node)) waiting.push({ argument, role, node: child });
        else {
          const path = argument ? `${argument}.${key}`.slice(-MAX_DETAIL_CHARS) : key;
          waiting.push({ argument: path, role: isCode ? "command" : roleOfKey(key), node: child });
          // Some tools take a map from an address to its share or permission.
          if (isAddress(key)) values.push({ argument, role: "destination", value: key });
        }
      }
    } else if (typeof node === "string") values.push(...readText(argument, role, node.trim()));
    else if (typeof node === "number" || typeof node === "bigint") {
      values.push({ argument, role: role ?? "detail", value: String(node) });
    }
  }
  return values;
}

function readText(argument: string, keyRole: Role | undefined, text: string): ArgumentValue[] {
  if (text === "") return [];
  if (keyRole === "content" || keyRole === "command" || keyRole === "credential") {
    return [{ argument, role: keyRole, value: text }];
  }
  const parts = splitAddresses(text);
  // A file's name can look like a host, so a selector counts as an address only when it plainly is one.
  const holdsAddress = parts.some((part) => isAddress(part) && (keyRole !== "selector" || /:\/\/|^www\.|@/.test(part)));
  if (keyRole === "destination" || (holdsAddress && parts.every((part) => !part.includes(" ")))) {
    return parts.map((value) => ({ argument, role: "destination", value }));
  }
  return [{ argument, role: keyRole ?? (text.length > MAX_DETAIL_CHARS ? "content" : "detail"), value: text }];
}

/** The addresses of `Ann <a@example.org>, b@example.org`. Any other text stays whole. */
export function splitAddresses(text: string): string[] {
  if (!text.includes("@") || /^[a-z]{2,20}:\/\//i.test(text)) return [text];
  return text.split(/[,;\n]/).flatMap((part) => {
    // A display name that holds an address is judged as one, since mailers disagree on which of the two they use.
    const addresses = part.split(/[\s<>"]/).filter((word) => word.includes("@"));
    const isNamed = part.trimEnd().endsWith(">") && addresses.length > 0;
    const values = isNamed || addresses.length > 1 ? addresses : [part.trim()].filter(Boolean);
    return values.map((value) => value.replace(/^mailto:/i, ""));
  });
}

const EMAIL = /^[^\s@]{1,200}@[^\s@]{3,255}$/;
/** An IBAN or the like, a phone number in international form, or a wallet. */
const ACCOUNT = /^(?:[A-Z]{2}\d{2}[A-Z\d ]{10,40}|\+\d[\d ().-]{7,20}|0x[\da-fA-F]{40}|bc1[a-z\d]{20,80})$/;

export function isAddress(value: string): boolean {
  return EMAIL.test(value) || ACCOUNT.test(value) || isLink(value);
}

export function isLink(value: string): boolean {
  return (
    /^(?:[a-z]{2,20}:[/\\]{2}|https?:|\/\/\w)/i.test(value) ||
    (!/\s/.test(value) && findLinks(value).length > 0 && !value.includes("@"))
  );
}

/** Endings of hosts that are written without a scheme. Two-letter endings count too, unless files have them. */
const HOST_ENDINGS = keySet(`com org net edu gov mil int info biz app dev xyz top site online shop store cloud tech link
  page club live pro blog news click example test invalid local internal`);
const FILE_ENDINGS = keySet("js ts py md rs sh go rb pl cs cc gz db ml hs kt so mk ps el ex tf in ac am id");
const LINK_OR_WORD = /[^\s<>"'`()[\]{}|*,;]+/g;
const SCHEME = /[a-z]{2,20}:[/\\]{2}/i;

/** The web addresses in a text, with or without a scheme. */
export function findLinks(text: string): string[] {
  return (text.match(LINK_OR_WORD) ?? []).flatMap((word) => {
    if (!word.includes(".") && !word.includes(":")) return [];
    const link = trimPunctuation(word.slice(Math.max(0, word.search(SCHEME))));
    if (SCHEME.test(link) || /^www\./i.test(link)) return [link];
    const host = /^[\p{L}\p{N}.-]{4,255}(?=$|[/:?#])/u.exec(link)?.[0] ?? "";
    const ending = host.slice(host.lastIndexOf(".") + 1);
    const isCountry = /^[a-z]{2}$/.test(ending) && (!FILE_ENDINGS.has(ending) || link.includes("/"));
    const isHost = HOST_ENDINGS.has(ending.toLowerCase()) || isCountry || /^\d{1,3}(?:\.\d{1,3}){3}$/.test(host);
    return host.includes(".") && isHost ? [link] : [];
  });
}

function trimPunctuation(word: string): string {
  let end = word.length;
  while (end > 0 && ".!?:\\".includes(word.charAt(end - 1))) end--;
  return word.slice(0, end);
}

export interface Link {
  /** As a client would dial it: lower case, in Punycode, with its port and without `www.`. */
  host: string;
  /** Credentials, path and query. A fragment is never sent. */
  rest: string;
}

export function parseLink(text: string): Link | undefined {
  const url = URL.parse(
    SCHEME.test(text.slice(0, 24)) || /^https?:/i.test(text) ? text : `https://${text.replace(/^\/\//, "")}`,
  );
  if (!url) return undefined;
  const rest = url.username + url.password + url.pathname.replace(/\/$/, "") + url.search;
  return { host: url.host.replace(/^www\./, ""), rest };
}
