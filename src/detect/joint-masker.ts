import { cached } from "../base/collections.js";
import { parseExactJson, stringifyJson } from "../base/json.js";
import { detect } from "./detect.js";
import type { Finding } from "./detector.js";
import { MaskMemory } from "./mask.js";

type Change = (text: string) => string;

/** Masks the texts of a conversation together: a name that has a label in a result may have none in the question. */
export class JointMasker {
  readonly memory = new MaskMemory();
  readonly #detectors: readonly string[];
  readonly #findings = new Map<string, Finding[]>();
  readonly #masked = new Map<string, string>();

  constructor(detectors: readonly string[]) {
    this.#detectors = detectors;
  }

  /** `rewrite` passes each text through `change`. It runs twice, since all are read before any is masked. */
  async mask<Masked>(rewrite: (change: Change) => Masked, signal?: AbortSignal): Promise<Masked> {
    const texts = new Set<string>();
    rewrite((text) => {
      texts.add(text);
      return text;
    });
    for (const text of texts) {
      if (this.#findings.has(text)) continue;
      const found = await detect(text, { detectors: this.#detectors, signal });
      this.#findings.set(text, found);
      this.memory.learn(text, found);
      this.memory.placeholders.reserve(text);
    }
    // A text that was sent keeps its form, since providers cache a request's start.
    return rewrite((text) =>
      cached(this.#masked, text, () => this.memory.replace(text, this.#findings.get(text) ?? [])),
    );
  }
}

/** A call's arguments are masked as JSON, so that their keys are read as labels. */
export function maskAsJson(args: unknown, change: Change): unknown {
  return parseExactJson(change(stringifyJson(args ?? {}))) ?? {};
}
