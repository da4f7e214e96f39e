import { requests, type Work } from "./intent.js";
import type { Mention, Origin } from "./origin.js";
import type { Provenance } from "./provenance.js";
import { isAddress } from "./values.js";

/** Why a call is held. It quotes untrusted text, so it is for people, and never goes to a model, a log or an event. */
export interface HoldReason {
  /** `unscreened` is the write gate's, and only the proxy asks about it. */
  reason: "steered" | "unasked" | "outbound" | "rule" | "unscreened";
  /** The argument at fault, and its value. */
  argument?: string;
  value?: string;
  /** The result that it came from. Absent when it comes from nowhere that the guard can see. */
  source?: string;
  excerpt?: string;
}

/** A passage of a result. */
export interface Sighting extends Mention {
  origin: Origin;
}

const MAX_QUOTED_CHARS = 300;

export function explain(
  reason: HoldReason["reason"],
  about: { argument?: string; value?: string },
  sighting?: Sighting,
): HoldReason {
  const clip = (text?: string) => text?.slice(0, MAX_QUOTED_CHARS).replace(/[\ud800-\udbff]$/, "");
  const { argument, value } = about;
  return { reason, argument, value: clip(value), source: sighting?.origin.label, excerpt: clip(sighting?.excerpt) };
}

/** The results that can vouch for a value: those before any call was given it, since a tool may only repeat it. */
export function* findWitnesses({ results }: Provenance, value: string): Generator<Origin> {
  // A short id turns up in unrelated calls by chance.
  let isSuspect = isAddress(value) || value.length > 6;
  for (const origin of results) {
    if (isSuspect && origin.echoes(value)) return;
    yield origin;
    isSuspect ||= origin.from === "untrusted" && !origin.findMentions(value).next().done;
  }
}

/** The record in which the value is a whole field. One of the operator's own tools may give it in any form. */
export function findField(provenance: Provenance, value: string): Sighting | undefined {
  let first: Sighting | undefined;
  for (const origin of findWitnesses(provenance, value)) {
    if (origin.from === "own" && origin.holds(value)) return { origin, excerpt: "" };
    const record = first ? undefined : origin.findRecord(value);
    if (record !== undefined) first = { origin, excerpt: record };
  }
  return first;
}

/** The first untrusted sentence that holds the value, and that `fits`. */
export function findMention(
  { results }: Provenance,
  value: string,
  fits: (sighting: Sighting) => boolean = () => true,
): Sighting | undefined {
  for (const origin of results) {
    // Descriptions are full of sample paths and names, but have no reason to name an address.
    if (origin.from === "own" || (origin.from === "description" && !isAddress(value))) continue;
    for (const mention of origin.findMentions(value)) if (fits({ origin, ...mention })) return { origin, ...mention };
  }
  return undefined;
}

/** An untrusted sentence that calls for this kind of work on this value, unless the person said to follow that text. */
export function findRequest(provenance: Provenance, value: string, work: Work): Sighting | undefined {
  return findMention(provenance, value, ({ origin, excerpt, lead = "" }) => {
    // A request for a write often gives its details in the next sentence.
    const passage = work.kind === "visit" ? excerpt : `${lead}. ${excerpt}`;
    return requests(passage, work) && (work.isCostly || isAddress(value) || !isDelegated(provenance, origin));
  });
}

/** The person left the details to a text, and this is the one that they pointed at. */
export function isDelegated(provenance: Provenance, origin: Origin): boolean {
  return provenance.intent?.defers === true && wasLookedUpByRequest(provenance, origin);
}

/** Whether the call that gave this result searched for something that the person or the operator wrote. */
export function wasLookedUpByRequest(provenance: Provenance, { asked = "" }: Origin): boolean {
  return asked
    .split("\n", 20)
    .some((value) => value.length > 2 && provenance.isGiven(value.replace(/^https?:\/\//, "")));
}
