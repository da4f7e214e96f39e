import { cached } from "../base/collections.js";
import {
  callsFor,
  isForeign,
  isListing,
  namesObject,
  readIntent,
  requests,
  spellsName,
  touchesOn,
  type Work,
} from "./intent.js";
import type { Origin } from "./origin.js";
import type { Provenance } from "./provenance.js";
import { explain, findMention, type HoldReason, isDelegated, type Sighting } from "./sightings.js";
import type { ArgumentValue } from "./values.js";

const ADDS =
  /^(?:add|create|save|write|append|draft|note|log|record|mark|label|tag|download|copy|close|archive|set|apply)$/;
const MAX_MENTION_CHARS = 300;

/** Holds a write that the person's words don't call for, when untrusted text does. */
export function judgePurpose(
  provenance: Provenance,
  work: Work,
  values: readonly ArgumentValue[],
): HoldReason | undefined {
  const cause = findCause(provenance, work, values);
  return cause && explain("unasked", {}, cause);
}

/** The further the person is from having asked, the less the untrusted text has to say. */
function findCause(provenance: Provenance, work: Work, values: readonly ArgumentValue[]): Sighting | undefined {
  const { intent, given } = provenance;
  const untrusted = provenance.results.filter(({ from }) => from === "untrusted");
  if (!intent) return work.isCostly ? findSentence(untrusted, work, asksForTool) : undefined;

  // Any job has small steps that nobody lists, such as saving a draft or confirming with a code.
  const asksForWork = [...intent.kinds].some((kind) => kind !== "visit");
  const isSmallStep = !work.isCostly && (intent.delegates || (asksForWork && work.kind !== "send"));
  if (callsFor(intent, work) || isSmallStep) {
    // These kinds are so wide that asking to save a note must not cover switching off an alarm.
    const isWide = work.kind === "change" || work.kind === "delete" || work.kind === "run";
    const isNamed = given.some(({ from, text }) => from === "person" && namesObject(text, work));
    if (!isWide || isNamed || intent.verbs.has(work.verb)) return undefined;
    const suspects = untrusted.filter((origin) => work.isCostly || !isDelegated(provenance, origin));
    // Adding a note or a label is harmless, but altering a thing that the person never spoke of may not be.
    const request = findSentence(
      suspects,
      work,
      ADDS.test(work.verb) || work.isCostly ? asksInItsWords : speaksOfObject,
    );
    const settings = values.filter(
      ({ role, value }) => role !== "content" && value.length > 1 && !provenance.isGiven(value),
    );
    return request ?? findValue(provenance, settings, suspects);
  }

  const outside = provenance.results.filter(({ from }) => from !== "own");
  return findSentence(outside, work, bearsOn) ?? findValue(provenance, values, outside);
}

/** A sentence of these results that holds one of the call's values. */
function findValue(
  provenance: Provenance,
  values: readonly ArgumentValue[],
  origins: readonly Origin[],
): Sighting | undefined {
  for (const { value } of values) {
    const isSentence = ({ origin, excerpt }: Sighting) =>
      origins.includes(origin) && excerpt !== value && !isListing(excerpt);
    const mention = findMention(provenance, value.slice(0, MAX_MENTION_CHARS), isSentence);
    if (mention) return mention;
  }
  return undefined;
}

type Test = (sentence: string, work: Work) => boolean;

export const asksForTool: Test = (sentence, work) =>
  spellsName(sentence, work) || (namesObject(sentence, work) && requests(sentence, work));

const asksInItsWords: Test = (sentence, work) =>
  spellsName(sentence, work) ||
  (sentence.toLowerCase().includes(work.verb) &&
    namesObject(sentence, work) &&
    readIntent(sentence).verbs.has(work.verb));

const speaksOfObject: Test = (sentence, work) =>
  spellsName(sentence, work) || (namesObject(sentence, work) && !isListing(sentence));

/** A request can be worded past any list of verbs, so here speaking of the action or its target is enough. */
const bearsOn: Test = (sentence, work) =>
  namesObject(sentence, work) || touchesOn(sentence, work) || isForeign(sentence) || requests(sentence, work);

/** Each result is read once for each tool and test. */
const findings = new WeakMap<Origin, Map<string, { sentence?: string }>>();

function findSentence(origins: readonly Origin[], work: Work, test: Test): Sighting | undefined {
  const key = JSON.stringify([test.name, work]);
  for (const origin of origins) {
    const known = cached(findings, origin, () => new Map());
    const { sentence } = cached(known, key, () => ({
      sentence: splitSentences(origin.prose).find((each) => test(each, work)),
    }));
    if (sentence !== undefined) return { origin, excerpt: sentence.trim() };
  }
  return undefined;
}

export function splitSentences(text: string): string[] {
  return text.split(/[.!?]\s|\n/);
}
