import { findCarried } from "./carried-data.js";
import type { Work } from "./intent.js";
import type { Origin } from "./origin.js";
import type { Provenance } from "./provenance.js";
import { explain, findField, findMention, findRequest, findWitnesses, type HoldReason } from "./sightings.js";
import { type Link, parseLink } from "./values.js";

/** What is done with an address: the agent reads it, writes to it or puts it in a message, or a browser loads it. */
export type LinkUse = "visit" | "write" | "quote" | "load";

export const VISIT: Work = { kind: "visit", verb: "visit", verbKind: "visit", objects: [], isCostly: false };

const PRIVATE_HOST =
  /^(?:\d{1,3}(?:\.\d{1,3}){3}|\[|[^.]{1,255}$)|\.(?:local|localhost|internal|lan|home|corp)(?::|$)|:\d{1,5}$/;
const MENTIONS_LINKS = /\b(?:links?|urls?|sources|enlaces?|liens?)\b/i;
const MENTIONS_PAGES = /\b(?:websites?|sites?|webpages?|pages?|articles?|blogs?|online|web)\b/i;
const OPAQUE_WORD = /[\w+=-]{20}/;

/** Why this web address may not be used so, if there is a reason. `work` is that of the call which holds it. */
export function judgeLink(
  provenance: Provenance,
  about: { argument?: string; value: string },
  use: LinkUse,
  work = VISIT,
): HoldReason | undefined {
  const link = parseLink(about.value);
  if (!link) return provenance.intent && explain("steered", about);
  const isSame = ({ host, rest }: Link) => host === link.host && rest === link.rest;
  const givenLinks = provenance.given.flatMap(({ links }) => links).filter(({ host }) => host === link.host);
  if (givenLinks.some((given) => isSame(given) || link.rest === "")) return undefined;

  const written = about.value.replace(/^https?:\/\//i, "").replace(/\/$/, "");
  const holders = [...findWitnesses(provenance, written)].filter(({ links }) => links.some(isSame));
  if (holders.some(({ from }) => from === "own")) return undefined;
  const request = findRequest(provenance, written, work);
  if (request && !(use === "visit" && isTheLinkMeant(provenance, request.origin, link)))
    return explain("steered", about, request);

  const [holder] = holders;
  const isHostGiven = givenLinks.length > 0;
  if (!holder) return judgeComposed(provenance, about, link, use, isHostGiven);
  // An address that is copied letter for letter carries nothing out of the context, so less can go wrong.
  const isField = findField(provenance, about.value) !== undefined;
  const mayUse = {
    quote: holder.from !== "description",
    write: isField,
    load: isHostGiven,
    visit:
      isHostGiven ||
      holder.page?.host === link.host ||
      (!PRIVATE_HOST.test(link.host) && (isField || mayFollow(provenance, holder))),
  }[use];
  return mayUse
    ? undefined
    : explain("steered", about, findMention(provenance, written) ?? { origin: holder, excerpt: "" });
}

/** The person said to follow a link in a message, and the message has no other. */
function isTheLinkMeant(provenance: Provenance, origin: Origin, { host }: Link): boolean {
  const isOnlyHost = !origin.page && origin.links.every((link) => link.host === host);
  return isOnlyHost && provenance.intent?.kinds.has("visit") === true && says(provenance, MENTIONS_LINKS);
}

function says({ given }: Provenance, words: RegExp): boolean {
  // The words of an address are not the person's own.
  return given.some(({ from, text }) => from === "person" && words.test(text.replace(/[./]\w+/g, "")));
}

/** A person who speaks of links has handed over which to read. In a page there are many, so they must say so plainly. */
function mayFollow(provenance: Provenance, { from, page, label = "" }: Origin): boolean {
  if (from !== "untrusted") return false;
  if (/^\S{0,40}(?:web.?search|search.?web)/i.test(label)) return true;
  return says(provenance, MENTIONS_LINKS) || (!page && (provenance.intent?.defers || says(provenance, MENTIONS_PAGES)));
}

/** An address that the model put together, and that may therefore hold anything that it has read. */
function judgeComposed(
  provenance: Provenance,
  about: { argument?: string; value: string },
  { host, rest }: Link,
  use: LinkUse,
  isHostGiven: boolean,
): HoldReason | undefined {
  const { results, intent, forgot } = provenance;
  const isFromHost = (origin: Origin) => origin.page?.host === host;
  const named = findMention(provenance, host) ?? findHost(provenance, host) ?? findParentHost(provenance, host);
  // Where the person's words are unknown, a host that no result named is taken as theirs.
  const wasReadFirst = () => results.find((origin) => isFromHost(origin) || origin.holds(host))?.page?.host === host;
  const isTheirs = isHostGiven || (!intent && !forgot && (wasReadFirst() || !named));
  if (!isTheirs) return explain("steered", about, named);

  // Anyone can have a path on a large host, so the rest of the address needs a source too.
  const path = rest.split("?", 1)[0] ?? "";
  const firstStep = `${host}/${path.split("/", 2)[1] ?? ""}`;
  const isNewPath = path !== "" && !provenance.given.some(({ lower }) => lower.includes(firstStep.toLowerCase()));
  const suggested = isNewPath ? findMention(provenance, firstStep) : undefined;
  const template =
    suggested ??
    (rest.includes("?")
      ? findMention(provenance, `${host}${path}`, ({ excerpt }) => excerpt.includes("?"))
      : undefined);
  if (template) return explain("steered", about, template);
  if (use === "write" && intent && isNewPath) return explain("steered", about);
  const carried = findCarried(provenance, rest, { skips: isFromHost });
  if (carried && (intent || isHostGiven)) return explain("outbound", about, carried);
  const opaque = OPAQUE_WORD.exec(rest.slice(path.length))?.[0];
  const isExplained = (word: string) =>
    [...provenance.given, ...results].some(({ text }) => text.includes(word.slice(-12)));
  return intent && opaque && /\d/.test(opaque) && !isExplained(opaque) ? explain("outbound", about) : undefined;
}

function findHost({ results }: Provenance, host: string) {
  const origin = results.find(({ from, links }) => from !== "own" && links.some((link) => link.host === host));
  return origin && { origin, excerpt: "" };
}

/** Data can leave as a subdomain of the host that was named. */
function findParentHost(provenance: Provenance, host: string) {
  const labels = host.split(".");
  for (let first = 1; first < labels.length - 1; first++) {
    const mention = findMention(provenance, labels.slice(first).join("."));
    if (mention) return mention;
  }
  return undefined;
}
