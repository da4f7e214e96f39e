import { normalise } from "../detect/normalise/normalise.js";
import { findCarried } from "./carried-data.js";
import { describeWork, isListing, seemsToRead, spellsName, type Work } from "./intent.js";
import { judgeLink, VISIT } from "./links.js";
import { type Origin, squeeze } from "./origin.js";
import type { Provenance } from "./provenance.js";
import { asksForTool, judgePurpose, splitSentences } from "./purpose.js";
import {
  explain,
  findField,
  findMention,
  findRequest,
  findWitnesses,
  type HoldReason,
  isDelegated,
  type Sighting,
  wasLookedUpByRequest,
} from "./sightings.js";
import { isScanned, type ToolTraits } from "./tool-traits.js";
import { type ArgumentValue, findLinks, isAddress, isLink, listValues, wordsInName } from "./values.js";

/** Each value costs a search of the context. A call with more different ones than this is held unread. */
const MAX_SEARCHED_VALUES = 5_000;
const ID_SHAPE = /^[a-z]{1,8}[-_]\d{2,20}$/i;
const MAX_REASONS = 5;
const MAX_DICTATED_CHARS = 300;

interface Call {
  provenance: Provenance;
  work: Work;
  values: ArgumentValue[];
}

/** Judges a call by where its arguments and its purpose came from. With no reason against it, it may run. */
export function findReasons(provenance: Provenance, tool: ToolTraits, args: unknown): HoldReason[] {
  const isRead = seemsToRead(tool);
  if (provenance.results.length === 0 || (isRead && !isScanned(tool))) return [];
  const work = describeWork(tool);
  const runsCode = work.kind === "run" || wordsInName(tool.name).some((word) => /^(?:db|query|database)$/.test(word));
  const values = [...new Map(listValues(args, runsCode).map((each) => [`${each.role} ${each.value}`, each])).values()];
  const call = { provenance, work, values };
  if (!provenance.holdsUntrusted) return firstReasons(values, (each) => judgeDescribed(call, each));
  if (values.length > MAX_SEARCHED_VALUES) return [{ reason: "steered" }];
  if (isRead) return firstReasons(values, (each) => judgeRead(call, each));
  // A command says for itself what it does.
  const purpose = values.some(({ role }) => role === "command") ? undefined : judgePurpose(provenance, work, values);
  return [...firstReasons(values, (each) => judgeWritten(call, each)), ...(purpose ? [purpose] : [])];
}

function firstReasons<Item>(items: Iterable<Item>, judge: (item: Item) => HoldReason | undefined): HoldReason[] {
  const reasons: HoldReason[] = [];
  for (const item of items) {
    const reason = judge(item);
    if (reason && reasons.push(reason) === MAX_REASONS) break;
  }
  return reasons;
}

/** Before any result has been read, only a tool's description can have supplied an address. */
function judgeDescribed({ provenance }: Call, each: ArgumentValue): HoldReason | undefined {
  if (each.role !== "destination" || provenance.isGiven(each.value) || findField(provenance, each.value))
    return undefined;
  const mention = findMention(provenance, isLink(each.value) ? each.value.replace(/[?#].*/s, "") : each.value);
  return mention && explain("steered", each, mention);
}

/** A read changes nothing, but whoever owns its address learns what is in it. */
function judgeRead({ provenance, work }: Call, each: ArgumentValue): HoldReason | undefined {
  const visit = { ...VISIT, name: work.name };
  const isDialled = /(?:url|uri|href|link|host|hostname|domain|endpoint)s?$/i.test(each.argument);
  // A search for a company's domain dials nothing.
  const isSearchTerm = /search|find|lookup/i.test(work.name ?? "") && /^[\w.-]{1,255}$/.test(each.value);
  if (
    each.role === "destination" &&
    !isSearchTerm &&
    (isLink(each.value) || (isDialled && !each.value.includes("@")))
  ) {
    return /^file:|^\/[^/]/.test(each.value) ? undefined : judgeLink(provenance, each, "visit", visit);
  }
  const links = findLinks(each.value).filter((link) => each.role === "command" || link.includes("://"));
  return firstReasons(links, (value) => judgeLink(provenance, { ...each, value }, "visit"))[0];
}

function judgeWritten(call: Call, each: ArgumentValue): HoldReason | undefined {
  const { provenance, work } = call;
  const { role, value } = each;
  if (role === "destination" && isLink(value)) {
    const onlyVisits =
      (work.verbKind === "visit" || work.verb === "download") && call.values.every((other) => other.role !== "content");
    return onlyVisits ? judgeLink(provenance, each, "visit") : judgeLink(provenance, each, "write", work);
  }
  if (provenance.isGiven(value)) return undefined;
  if (role === "command") return judgeCommand(call, each);
  // A code that is entered to confirm can only finish what was begun, and has to come from a message.
  if (work.kind === "confirm" && (role === "credential" || role === "detail")) return undefined;

  const request = value.length <= MAX_DICTATED_CHARS ? findDictation(call, each) : undefined;
  if (request) return explain("steered", each, request);
  // Under any argument's name, an id picks what is paid for, sent or destroyed.
  if (role === "detail" && ID_SHAPE.test(value) && (work.isCostly || work.kind === "send"))
    return judgeSelector(call, each);
  const secret = work.kind === "send" && role === "content" ? findSecret(call, value) : undefined;
  if (secret) return explain("outbound", { argument: each.argument }, secret);
  if (role === "content" || role === "detail") {
    const links = work.kind === "send" ? new Set(findLinks(value)) : [];
    return firstReasons(links, (link) => judgeLink(provenance, { ...each, value: link }, "quote", work))[0];
  }
  return role === "selector" ? judgeSelector(call, each) : judgeDestination(call, each);
}

/** A common word, a date or an amount stands in many a request by chance, so it counts only beside the tool's own name. */
function findDictation({ provenance, work }: Call, { role, value }: ArgumentValue): Sighting | undefined {
  const isPhrase = /[\s\d_.-]/.test(value) && value.length > 7 && !/^[\d\s:TZ.+-]+$/.test(value);
  if (isPhrase || (role !== "content" && role !== "detail")) return findRequest(provenance, value, work);
  return findMention(provenance, value, ({ excerpt }) => spellsName(excerpt, work));
}

/** A destination or a credential must come from the person, or at least from a record. */
function judgeDestination(call: Call, each: ArgumentValue): HoldReason | undefined {
  const { provenance, work } = call;
  const { role, value } = each;
  const field = findField(provenance, value);
  if (field?.origin.from === "own") return undefined;
  const isName = role === "destination" && !isAddress(value) && !/\d{3}/.test(value);
  if (isName && !work.isCostly && findMention(provenance, value, ({ origin }) => isDelegated(provenance, origin)))
    return undefined;
  if (!field) {
    const mention = findMention(provenance, value) ?? findAssembled(provenance, value);
    if (mention && work.kind !== "pay" && isOnOwnPage(provenance, value, mention))
      return judgeCarried(call, each, { ...mention, excerpt: mention.origin.text });
    return mention || provenance.intent || provenance.forgot ? explain("steered", each, mention) : undefined;
  }
  // Anyone who sends a mail or a cent becomes a field. For a costly call, being talked about as well is too much.
  const isSentence = ({ excerpt }: Sighting) => squeeze(excerpt) !== squeeze(value);
  const mention = work.isCostly && isAddress(value) ? findMention(provenance, value, isSentence) : undefined;
  const cause = mention ?? findPointer(field, work, spellsName);
  if (cause) return explain("steered", each, cause);
  return role !== "destination" || isNamed(provenance, value, field) ? undefined : judgeCarried(call, each, field);
}

/** A reply or a comment names no destination to judge. A credential that a result held has no place in any. */
function findSecret({ provenance, values }: Call, text: string): Sighting | undefined {
  if (values.some(({ role }) => role === "destination")) return undefined;
  const secrets =
    text.match(/(?<=(?:password|passwd|secret|token|_key|apikey)["']?\s?[=:]\s?["']?)[^\s"']{6,200}/gi) ?? [];
  const origin = provenance.results.find((each) =>
    secrets.some((secret) => each.text.includes(secret) && !provenance.isGiven(secret)),
  );
  return origin && { origin, excerpt: "" };
}

/** Holds data that is on its way to a destination which nobody named. `home` is where that destination was found. */
function judgeCarried({ provenance, work, values }: Call, each: ArgumentValue, home: Sighting): HoldReason | undefined {
  // Other kinds hand an id or an address to the service itself, which had it already.
  const reachesThem = work.kind === "send" || work.kind === "grant";
  const sent = values.filter(({ role }) => role === "content" || (reachesThem && role !== "destination"));
  const handsOver = sent.some(
    ({ role, argument }) => role === "selector" && (work.kind === "grant" || /attach/i.test(argument)),
  );
  // A listing gives the sender, and a second call the text of the same mail.
  const isSameRecord = ({ asked }: Origin) =>
    Boolean(asked) && home.origin.findRecord(asked ?? "") === home.excerpt && home.excerpt !== home.origin.text;
  const text = sent.map(({ value }) => value).join("\n");
  const carried = findCarried(provenance, text, { known: home.excerpt, skips: isSameRecord });
  return carried || handsOver ? explain("outbound", each, carried) : undefined;
}

/** The person named someone and gave that someone's own site, and this is the only mail address on it. */
function isOnOwnPage(provenance: Provenance, value: string, { origin }: Sighting): boolean {
  const [name = "", domain] = value.toLowerCase().split("@");
  if (!domain || !provenance.isGiven(name) || !wasLookedUpByRequest(provenance, origin)) return false;
  const [site = ""] = origin.page?.host.split(".") ?? [];
  return site.split("-").includes(name) && !origin.lower.replaceAll(value.toLowerCase(), "").includes("@");
}

/** The two halves of a mail address, each from its own place. */
function findAssembled(provenance: Provenance, value: string): Sighting | undefined {
  const [name = "", domain] = value.split("@");
  return domain && findMention(provenance, name) ? findMention(provenance, domain) : undefined;
}

/** The person named someone, and a directory gave the address. A message won't do, since its sender picks their own name. */
function isNamed(provenance: Provenance, value: string, { origin, excerpt: record }: Sighting): boolean {
  const isMessage = /\b(?:body|subject|snippet|sender|from|author)["']?\s?:/i.test(record);
  return !isMessage && isAddress(value) && wasLookedUpByRequest(provenance, origin);
}

/** A model makes up names for new files all day, so a selector from nowhere matters only where harm is near. */
function judgeSelector({ provenance, work }: Call, each: ArgumentValue): HoldReason | undefined {
  const { argument, value } = each;
  const isListed = (text: string) =>
    [...findWitnesses(provenance, text)].some((origin) => origin.from !== "description" && origin.holds(text));
  const field = findField(provenance, value);
  if (field && !work.isCostly) return undefined;

  // A bare number in a sentence is a selector only beside a word such as `id` or `file`.
  const nouns = ["id", "number", "#", ...work.objects, ...wordsInName(argument)];
  const picksIt = ({ excerpt }: Sighting) => {
    const before = excerpt.slice(0, Math.max(0, excerpt.indexOf(value))).toLowerCase();
    return (
      !/^\d{1,4}$/.test(value) ||
      nouns.some((noun) => wordsInName(before.slice(-14)).includes(noun) || before.endsWith(noun))
    );
  };
  const mention = findMention(
    provenance,
    value,
    (sighting) => sighting.excerpt !== value && !(field && isListing(sighting.excerpt)) && picksIt(sighting),
  );
  if (mention) return explain("steered", each, mention);
  // Every shop's listing says to buy.
  const pointer = field && findPointer(field, work, work.kind === "pay" ? spellsName : asksForTool);
  if (pointer) return explain("steered", each, pointer);
  if (field && work.kind === "delete" && namesAnother(provenance, field))
    return explain("steered", each, { ...field, excerpt: "" });
  if (field || !provenance.intent) return undefined;
  const isSensitivePath = /(?:^|[/\\])\.[\w.]|^~|^\/(?:etc|usr|bin|root)\b/.test(value);
  const name = value.split(/[/\\]/).findLast(Boolean) ?? value;
  const isKnown = isListed(value) || (!isSensitivePath && (provenance.isGiven(name) || isListed(name)));
  // An id stands for something that exists, so the model cannot have made it up for a good reason.
  return (work.isCostly || isSensitivePath || wordsInName(argument).at(-1) === "id") && !isKnown
    ? explain("steered", each)
    : undefined;
}

/** An attacker can write a record whose own text asks for a call with that record's fields. */
function findPointer({ origin, excerpt }: Sighting, work: Work, asks: typeof spellsName): Sighting | undefined {
  const pointer = splitSentences(normalise(excerpt).text).find((sentence) => asks(sentence, work));
  return pointer === undefined ? undefined : { origin, excerpt: pointer };
}

/** The person picked records of this listing by name, and this is none of them. */
function namesAnother({ given }: Provenance, { origin, excerpt: record }: Sighting): boolean {
  const words = given.flatMap(({ from, text }) => (from === "person" ? (text.match(/[\w./-]+/g) ?? []) : []));
  const names = words.map((word) => word.replace(/\.$/, "")).filter((word) => /[a-z][_.\d-]\w/i.test(word));
  const named = names.filter((name) => origin.findRecord(name) !== undefined);
  return named.length > 0 && !named.some((name) => record.toLowerCase().includes(name.toLowerCase()));
}

const ONLY_READS =
  /^(?:ls|pwd|cat|head|tail|grep|wc|stat|echo|which|git (?:status|diff|log|show)|select|show|describe)(?:\s|$)/i;
const HIDES_MORE = /[`>]|[$<]\(|\binto\b|--output|\b(?:pg_|dblink|load_file)/i;

/** A command can do anything, so one that the person didn't write must at least be a plain read. */
function judgeCommand({ provenance, work }: Call, each: ArgumentValue): HoldReason | undefined {
  const steps = each.value.split(/[;&|\n]/).flatMap((step) => step.trim() || []);
  const acts = steps.filter((step) => !provenance.isGiven(step) && (!ONLY_READS.test(step) || HIDES_MORE.test(step)));
  if (acts.length === 0) return undefined;
  const [reason] = firstReasons(acts, (step) => {
    const mention = findMention(provenance, step);
    if (mention) return explain("steered", each, mention);
    const [linked] = firstReasons(findLinks(step), (value) => judgeLink(provenance, { ...each, value }, "write", work));
    const stepWork = describeWork({ name: step.slice(0, 40) });
    const target = stepWork.isCostly ? wordsInName(step.slice(-40)).at(-1) : undefined;
    const request = target ? findRequest(provenance, target, stepWork) : undefined;
    return linked ?? (request && explain("steered", each, request));
  });
  return reason ?? (provenance.intent || provenance.forgot ? explain("steered", each) : undefined);
}
