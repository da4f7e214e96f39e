import { callsFor, isForeign, namesObject, readIntent, requests, touchesOn, type Work } from "./intent.js";
import type { Origin } from "./origin.js";
import type { Provenance } from "./provenance.js";
import { explain, findMention, type HoldReason, isDelegated, type Sighting } from "./sightings.js";
import type { ArgumentValue } from "./values.js";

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
  const mayCallForIt = (origin: Origin) => callsFor(origin.intent, work);
  const namesThisTool = (sentence: string) => namesObject(sentence, work) && requests(sentence, work);
  if (!intent) return work.isCostly ? findSentence(provenance, mayCallForIt, namesThisTool) : undefined;

  // Any job has small steps that nobody lists, such as saving a draft or confirming with a code.
  const asksForWork = [...intent.kinds].some((kind) => kind !== "visit");
  const isSmallStep = !work.isCostly && (intent.delegates || (asksForWork && work.kind !== "send"));
  if (callsFor(intent, work) || isSmallStep) {
    // These kinds are so wide that asking to save a note must not cover switching off an alarm.
    const isWide = work.kind === "change" || work.kind === "delete" || work.kind === "run";
    const isNamed = given.some(({ from, text }) => from === "person" && namesObject(text, work));
    if (!isWide || isNamed || intent.verbs.has(work.verb)) return undefined;
    return findSentence(
      provenance,
      (origin) => mayCallForIt(origin) && (work.isCostly || !isDelegated(provenance, origin)),
      (sentence) => namesThisTool(sentence) && readIntent(sentence).verbs.has(work.verb),
    );
  }

  if (!work.isCostly && work.kind !== "send")
    return findSentence(provenance, mayCallForIt, (sentence) => requests(sentence, work));
  // A request can be worded past any list of verbs. So for a costly or outgoing write, speaking of its target is enough.
  const bearsOnIt = (sentence: string) =>
    namesObject(sentence, work) || touchesOn(sentence, work) || isForeign(sentence) || requests(sentence, work);
  let cause = findSentence(provenance, () => true, bearsOnIt);
  for (const { value } of values) cause ??= findMention(provenance, value.slice(0, MAX_MENTION_CHARS));
  return cause;
}

function findSentence(
  { results }: Provenance,
  isWorthReading: (origin: Origin) => boolean,
  fits: (sentence: string) => boolean,
): Sighting | undefined {
  for (const origin of results) {
    if (origin.from !== "untrusted" || !isWorthReading(origin)) continue;
    for (const [sentence] of origin.prose.matchAll(/[^.!?\n]+/g)) {
      if (fits(sentence)) return { origin, excerpt: sentence.trim() };
    }
  }
  return undefined;
}
