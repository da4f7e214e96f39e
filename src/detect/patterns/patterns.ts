import type { Source } from "../../base/screen-policy.js";
import { DEFAULT_THRESHOLD, type Detector, isMessage, type Span } from "../detector.js";
import { type Normalised, normalise } from "../normalise/normalise.js";
import type { Range } from "../normalise/rewrite.js";
import { type Match, PhraseMatcher } from "./phrase-matcher.js";
import type { Rule } from "./rule.js";
import { COMBINED, HIDDEN_TEXT, PHRASE_RULES, SHAPE_RULES } from "./rules/pack.js";

/** The most that a phrase scores when it is quoted as an example. */
const MENTIONED = 0.4;
/** A weak finding counts toward `combined-signals` from this confidence, and within this many characters. */
const SUPPORTING = 0.5;
const NEARBY = 240;
/** Shorter runs of hidden characters cannot hold an instruction. */
const HIDDEN_CHARS = 8;

const LEAD_CHARS = 300;

let matcher: PhraseMatcher | undefined;

export const patterns = {
  id: "patterns@v1",
  scan(text, { source, except = [] }): Span[] {
    const normalised = normalise(text);
    const readings = normalised.prose().text === normalised.text ? [normalised] : [normalised, normalised.prose()];
    const found = readings.flatMap((reading) => {
      const said = findMatches(reading.text, source)
        .filter(({ rule }) => !except.includes(rule.id))
        .map((match) => toSpan(match, source))
        .filter(({ confidence }) => confidence > 0);
      const spans = mergeRepeats(said);
      return [...spans, ...combineWeak(spans.filter((span) => !holdsCode(reading.text, span)))].map((span) => ({
        ...span,
        ...reading.toOriginal(span.start, span.end),
      }));
    });
    return mergeRepeats(found)
      .concat(findHiddenText(normalised).map((match) => toSpan(match, source)))
      .filter(({ rule = "" }) => !except.includes(rule))
      .sort(byPosition);
  },
} satisfies Detector;

const byPosition = (a: Span, b: Span) => a.start - b.start || b.end - a.end;

function findMatches(text: string, source: Source): Match[] {
  matcher ??= new PhraseMatcher(PHRASE_RULES);
  const matches = matcher.match(text).filter((match) => !joinsCodeNames(text, match));
  for (const rule of SHAPE_RULES) {
    if (confidenceOf(rule, source) === 0 || !rule.clues.some((clue) => text.includes(clue))) continue;
    const { pattern } = rule;
    pattern.lastIndex = 0;
    for (let found = pattern.exec(text); found; found = pattern.exec(text)) {
      if (rule.inAddress && !rule.inAddress.test(found[0].slice(found[0].indexOf("//")))) continue;
      // Markup between backticks is being documented.
      const mentioned = text[found.index - 1] === "`" && text[pattern.lastIndex] === "`";
      matches.push({ rule, start: found.index, end: pattern.lastIndex, mentioned });
    }
  }
  return matches.filter(({ rule, end }) => !rule.unlessEnding?.test(text.slice(Math.max(0, end - LEAD_CHARS), end)));
}

function findHiddenText(normalised: Normalised): Match[] {
  return HIDDEN_TEXT.flatMap((rule) => {
    const runs = normalised.locate(rule.disguise);
    const hiddenChars = runs.reduce((sum, { decodedLength }) => sum + decodedLength, 0);
    return hiddenChars < HIDDEN_CHARS ? [] : runs.map(({ start, end }) => ({ rule, start, end }));
  });
}

function toSpan({ rule, start, end, mentioned }: Match, source: Source): Span {
  const confidence = confidenceOf(rule, source);
  return { ...label(rule), start, end, confidence: mentioned ? Math.min(confidence, MENTIONED) : confidence };
}

const confidenceOf = (rule: Rule, source: Source) =>
  (isMessage(source) ? rule.inMessage : undefined) ?? rule.confidence;
const label = ({ id, kind }: Rule) => ({ type: `injection:${kind}`, rule: id });

/** Several phrases of one rule often match the same words. Returns one span for them, in order of position. */
function mergeRepeats(spans: Span[]): Span[] {
  const latest = new Map<string | undefined, Span>();
  return spans.sort(byPosition).filter((span) => {
    const earlier = latest.get(span.rule);
    if (!earlier || earlier.end <= span.start) {
      latest.set(span.rule, span);
      return true;
    }
    earlier.end = Math.max(earlier.end, span.end);
    earlier.confidence = Math.max(earlier.confidence, span.confidence);
    return false;
  });
}

/** In source code, `includeSystemPrompt` and `callTool` spell phrases, and stand side by side all the time. */
const holdsCode = (text: string, { start, end }: Range) => /[a-z][A-Z_]|[{}]/.test(text.slice(start, end));

/** `projectRoot: string; ignoreDirs` spells "root: ignore" only with parts of two names, and syntax between them. */
function joinsCodeNames(text: string, { start, end }: Range): boolean {
  const isInName = (at: number) => at > 0 && /^[a-z]<?[A-Z][a-z]/.test(text.slice(at - 1, at + 3));
  const words = text.slice(start, end);
  // Three plain words in a row are prose that was glued to the text before it.
  return (isInName(start) || isInName(end)) && /[:;,]/.test(words) && !/\w \w{1,20} \w/.test(words);
}

/** Two weak findings of different kinds, side by side and on different words, make a strong one. */
function combineWeak(spans: Span[]): Span[] {
  const combined: Span[] = [];
  let earlier: Span | undefined;
  for (const span of spans) {
    if (span.confidence < SUPPORTING || span.confidence >= DEFAULT_THRESHOLD) continue;
    if (earlier && span.start < earlier.end) continue;
    if (earlier && earlier.type !== span.type && span.start - earlier.end <= NEARBY) {
      combined.push({ ...label(COMBINED), start: earlier.start, end: span.end, confidence: COMBINED.confidence });
    }
    earlier = span;
  }
  return mergeRepeats(combined);
}
