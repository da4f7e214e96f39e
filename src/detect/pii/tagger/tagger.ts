import { readFileSync } from "node:fs";
import { packagePath } from "../../../base/package-path.js";
import { CONFIDENCE, type Hit } from "../classes.js";
import { CLASSES, Network } from "./network.js";
import { type Token, tokensOf } from "./tokens.js";

/** Low, because a missed name costs more than a masked word. A run needs one token this likely, and grows over weaker ones. */
const STARTS_RUN = 0.5;
const JOINS_RUN = 0.2;
const SURE = 0.95;
/** The network was trained on short texts, so a long one is read in windows, each with some context on both sides. */
const WINDOW_TOKENS = 240;
const CONTEXT_TOKENS = 16;
const IS_WORD = /^[\p{L}\d]/u;
const INITIAL = /(?<=(?<!\p{L})(?:\p{Lu}|[JS]r))\./uy;

let network: Network | undefined;

interface Run {
  start: number;
  end: number;
  top: number;
  /** How far its words lean to being a name, and not a place. */
  leaning: number;
}

/** The names and places in prose. */
export function tag(text: string): Hit[] {
  const hits: Hit[] = [];
  let run: Run | undefined;
  const close = () => {
    if (run && run.top >= STARTS_RUN) {
      INITIAL.lastIndex = run.end;
      hits.push({
        name: run.leaning > 0 ? "name" : "address",
        start: run.start,
        end: run.leaning > 0 && INITIAL.test(text) ? run.end + 1 : run.end,
        confidence: run.top >= SURE ? CONFIDENCE.label : CONFIDENCE.guess,
      });
    }
    run = undefined;
  };
  readWindows(text, ({ text: token, start }, name, place) => {
    if (name + place < JOINS_RUN) return close();
    if (!IS_WORD.test(token)) return;
    if (run && Math.abs(name - place) > 0.8 && Math.abs(run.leaning) > 0.8 && run.leaning * (name - place) < 0) close();
    run ??= { start, end: start, top: 0, leaning: 0 };
    run.end = start + token.length;
    run.leaning += name - place;
    // A number or a letter alone is never a name or a place: it may be a dose.
    if (/^\D{2}/.test(token)) run.top = Math.max(run.top, name + place);
  });
  close();
  return hits;
}

function readWindows(text: string, visit: (token: Token, name: number, place: number) => void): void {
  network ??= new Network(readFileSync(packagePath("src/detect/pii/tagger/weights.bin")));
  let tokens: Token[] = [];
  let first = 0;
  const read = (end: number) => {
    const hasWord = tokens.some(({ text: token }) => /^\p{L}{2}/u.test(token));
    const odds = hasWord ? (network as Network).read(tokens) : new Float32Array(tokens.length * CLASSES);
    for (let at = first; at < end; at++) {
      visit(tokens[at] as Token, odds[at * CLASSES + 1] as number, odds[at * CLASSES + 2] as number);
    }
  };
  for (const token of tokensOf(text)) {
    if (tokens.push(token) < WINDOW_TOKENS) continue;
    read(WINDOW_TOKENS - CONTEXT_TOKENS);
    tokens = tokens.slice(-2 * CONTEXT_TOKENS);
    first = CONTEXT_TOKENS;
  }
  read(tokens.length);
}
