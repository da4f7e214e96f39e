import { CONFIDENCE, type Hit } from "./hit.js";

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
