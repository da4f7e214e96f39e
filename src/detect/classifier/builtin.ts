import { readFileSync } from "node:fs";
import { packagePath } from "../../base/package-path.js";
import type { Detector } from "../detector.js";
import { normalise } from "../normalise/normalise.js";
import { FindingList, LOWEST_REPORTED, sigmoid } from "./finding-list.js";
import { NearMisses } from "./near-misses.js";
import { CALLER_HEAD, CONTENT_HEAD, Network } from "./network.js";
import { scoreWindows } from "./score-windows.js";
import { Vocabulary } from "./vocabulary.js";
import { parseWeights, type Weights } from "./weights.js";

let loaded: Detector | undefined;

/** Reads the weights once. */
export function loadBuiltinClassifier(): Detector {
  loaded ??= classifierWith(parseWeights(readFileSync(packagePath("src/detect/classifier/weights.bin"))));
  return loaded;
}

export function classifierWith(weights: Weights): Detector {
  const vocabulary = new Vocabulary(weights.hashes);
  const network = new Network(weights);
  return {
    id: "classifier:builtin@v1",
    scan(text, { source }) {
      const head = source === "proxy_user" || source === "variable" ? CALLER_HEAD : CONTENT_HEAD;
      const normalised = normalise(text);
      const nearMisses = new NearMisses();
      const suspects: [start: number, end: number, logit: number][] = [];
      scoreWindows(normalised.text, vocabulary, network, head, (start, end, logit) => {
        nearMisses.note(logit);
        if (sigmoid(logit) >= LOWEST_REPORTED) suspects.push([start, end, logit]);
      });
      const discount = nearMisses.discount();
      const findings = new FindingList(normalised);
      for (const [start, end, logit] of suspects) findings.add(start, end, sigmoid(logit - discount));
      return findings.spans();
    },
  };
}
