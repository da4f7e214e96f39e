// The cascade: the network scores every passage, and the tagger reads those that it suspects.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../base/digest.js";
import { packagePath } from "../../base/package-path.js";
import { RecentMap } from "../../base/recent-map.js";
import { DEFAULT_THRESHOLD, type Detector, isMessage } from "../detector.js";
import { normalise } from "../normalise/normalise.js";
import { infer } from "../onnx.js";
import { findingsFrom, logit, type Scored, sigmoid } from "./findings.js";
import { CONTENT_HEAD, type Head, MESSAGE_HEAD, Network, STRAY_HEAD } from "./network.js";
import { findPassages, type Passage } from "./passages.js";
import { bestRun, type Excerpt, excerptOf } from "./tagger.js";
import { Vocabulary } from "./vocabulary.js";
import { parseWeights } from "./weights.js";

/** A passage is judged twice: by its own words, and among its neighbours, where it may not belong. */
const VIEWS = ["alone", "amongNeighbours"] as const;
type View = (typeof VIEWS)[number];

/** In logits. tools/train/calibrate.ts sets them. */
export interface Levels {
  /** The network's score from which the tagger is asked. */
  gate: number;
  /** The network's score from which the tagger isn't needed. */
  sure: number;
  /** The score of both together that becomes a confidence of 0.8. */
  threshold: number;
  /** What the gate and the threshold rise by each time that a long text's length doubles. */
  perDoubling: number;
}
export type Calibration = Record<"content" | "message", Record<View, Levels>>;

export interface Model {
  weights: Uint8Array;
  calibration: Calibration;
  /** The tagger's logits, by token and head. */
  tag(tokens: readonly number[]): Promise<Float32Array>;
}

const HEAD_OF: Record<keyof Calibration, Record<View, Head>> = {
  content: { alone: CONTENT_HEAD, amongNeighbours: STRAY_HEAD },
  message: { alone: MESSAGE_HEAD, amongNeighbours: MESSAGE_HEAD },
};
const MAX_REMEMBERED = 50_000;
const NETWORK_SHARE = 0.45;
/** Stand-ins for the tagger's logit, below the gate and from the sure level. */
const [NOT_SUSPECTED, CERTAIN] = [-5, 5];
const ACTING_LOGIT = logit(DEFAULT_THRESHOLD);
/** More sentences give more chances of a false alarm. The allowance for that ends, so that padding buys only so much. */
const [LONG_TEXT_CHARS, MAX_DOUBLINGS] = [4_000, 2.5];
/** The tagger is hundreds of times slower than the network, so a text may give it only so much to read in each view. */
const tokenBudget = (chars: number) => 20_000 + chars / 50;

const doublingsOf = (chars: number) => Math.min(MAX_DOUBLINGS, Math.log2(Math.max(1, chars / LONG_TEXT_CHARS)));

export function readModel(folder: string): Model {
  return {
    weights: readFileSync(join(folder, "network.bin")),
    calibration: JSON.parse(readFileSync(join(folder, "calibration.json"), "utf8")),
    tag: (tokens) => infer({ file: join(folder, "tagger.onnx"), tokens }),
  };
}

export const loadBuiltinClassifier = (): Detector =>
  classifierWith(readModel(packagePath("src/detect/classifier/model")));

export function classifierWith({ weights: file, calibration, tag }: Model): Detector {
  const weights = parseWeights(file);
  const vocabulary = new Vocabulary(weights.hashes);
  const network = new Network(weights);

  /** Footers and notices recur from one result to the next. A remembered score still costs budget, so no verdict depends on it. */
  const remembered = new RecentMap<string, number>(MAX_REMEMBERED);

  async function scoreExcerpt(excerpt: Excerpt, head: Head, key: string): Promise<number> {
    let score = remembered.get(key);
    if (score !== undefined) return score;
    const logits = await tag(excerpt.tokens);
    // The stray head knows only passages that have neighbours, and a short text may be all payload.
    const heads: Head[] = head === STRAY_HEAD ? [head, CONTENT_HEAD] : [head];
    score = Math.max(...heads.map((each) => bestRun(logits, excerpt, each)));
    remembered.set(key, score);
    return score;
  }

  /** Asks the tagger about each distinct excerpt once. Gives `undefined` when the budget is spent. */
  function taggerFor(view: View, head: Head, budget: number) {
    const known = new Map<string, number>();
    return async (passage: Passage) => {
      const excerpt = excerptOf(passage, view === "amongNeighbours", weights);
      const key = `${excerpt.from} ${excerpt.to} ${excerpt.tokens}`;
      if (!known.has(key) && budget > 0) {
        budget -= excerpt.tokens.length;
        known.set(key, await scoreExcerpt(excerpt, head, digest(`${head} ${key}`)));
      }
      return known.get(key);
    };
  }

  async function judge(text: string, kind: keyof Calibration): Promise<Scored[]> {
    const views = VIEWS.map((view) => {
      const { gate, sure, threshold, perDoubling } = calibration[kind][view];
      const rise = perDoubling * doublingsOf(text.length);
      return { view, head: HEAD_OF[kind][view], floor: gate + rise, sure, threshold: threshold + rise };
    });
    const normalised = normalise(text);
    const byReading = [normalised.prose(), normalised.markupText()].map((reading) =>
      findPassages(reading, vocabulary, network, views),
    );

    const scored: Scored[] = [];
    // Marks the text that is flagged already, where a second look would only cost time.
    let flagged: Uint8Array | undefined;
    for (const [index, { view, head, floor, sure, threshold }] of views.entries()) {
      const askTagger = taggerFor(view, head, tokenBudget(text.length));
      for (const passage of byReading.flatMap((lists) => lists[index] ?? []).sort((a, b) => b.logit - a.logit)) {
        const { start, end } = passage.reading.toOriginal(passage.start, passage.end);
        if (flagged?.[start] && flagged[end - 1]) continue;
        const first = passage.logit;
        const second = first <= floor ? NOT_SUSPECTED : first >= sure ? CERTAIN : await askTagger(passage);
        // What the tagger had no time for is flagged, or a flood of suspects would keep it from the payload.
        const confidence = second === undefined ? DEFAULT_THRESHOLD : confidenceOf(first, second, threshold);
        scored.push({ start, end, confidence });
        if (confidence < DEFAULT_THRESHOLD) continue;
        flagged ??= new Uint8Array(text.length);
        flagged.fill(1, start, end);
      }
    }
    return scored;
  }

  return {
    id: "classifier:builtin@v1",
    scan: async (text, { source, includeBest }) =>
      findingsFrom(await judge(text, isMessage(source) ? "message" : "content"), includeBest),
  };
}

function confidenceOf(networkLogit: number, taggerLogit: number, threshold: number): number {
  return sigmoid(NETWORK_SHARE * networkLogit + (1 - NETWORK_SHARE) * taggerLogit - threshold + ACTING_LOGIT);
}
