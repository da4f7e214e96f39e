import { cached, sortedBy } from "../base/collections.js";
import { createNonce, digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import {
  ACTIONS,
  type Action,
  type FindingCount,
  type MaskPolicy,
  type RiskBucket,
  type ScreenPolicy,
  type ScreenReceipt,
} from "../base/screen-policy.js";
import { stripTagCharacters } from "../base/text.js";
import { detect } from "../detect/detect.js";
import type { Finding } from "../detect/detector.js";
import { MaskMemory, type MaskOptions } from "../detect/mask.js";
import { normalise } from "../detect/normalise/normalise.js";
import { type Layout, type Segment, TEXT_FIELDS } from "./assemble.js";
import { addSpans, findIdentifiers, findInjections, type ScannedField } from "./scan-segments.js";
import { type Scan, type Scanner, type ScreenRules, scannersFor, scanTogether } from "./scanners.js";

export const WITHHELD = "[withheld by screening: suspected prompt injection]";

/** In a receipt, the detector of a value that the caller gave, or that was found elsewhere in the run. */
const KNOWN = "known";
const FATE_OF_IDENTIFIERS = { off: "sent", detect: "sent", mask: "masked", block: "blocked" } as const;

/** Screening's reason for sending nothing. */
export class ScreenStop extends Error {
  readonly kind: "blocked" | "invariant_violation";

  constructor(kind: ScreenStop["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** The screen and mask of one run, from its first segment to its receipt. */
export class Screening {
  /** Only `enforce` plants one: `detect` never changes the request. */
  readonly canary: string | undefined;
  readonly #rules: ScreenRules;
  readonly #context: { log: Log; signal?: AbortSignal };
  readonly #enforces: boolean;
  readonly #scanners: Scanner[];
  readonly #memory: MaskMemory;
  readonly #counts = new Map<string, FindingCount>();
  readonly #failed = new Set<string>();
  readonly #taken = new Set<Action>();
  readonly #calledFor = new Set<Action>();
  readonly #tally = { withheld_segments: 0, quarantined_tool_calls: 0, canary_leaked: false };
  #topConfidence: number | undefined;
  #foundIdentifiers = false;

  constructor(rules: ScreenRules, context: { log: Log; signal?: AbortSignal }, known?: MaskOptions["known"]) {
    this.#memory = new MaskMemory(known);
    this.#rules = rules;
    this.#context = context;
    this.#enforces = rules.screen.mode === "enforce";
    this.#scanners = scannersFor(rules);
    this.canary = this.#enforces && rules.screen.output.canary ? createCanary() : undefined;
  }

  /** The segments as they may leave the process, in order. Throws a `ScreenStop` when they may not. */
  async admit(segments: readonly Segment[], layouts: readonly Layout[] = []): Promise<Segment[]> {
    const uses = (...kinds: Scanner["kind"][]) => this.#scanners.some(({ kind }) => kinds.includes(kind));
    const injections = uses("patterns", "classifier") ? await findInjections(segments, layouts, this.#scan) : undefined;
    const actions = segments.map((segment) => this.#judge(segment, injections?.get(segment) ?? []));
    const identifiers = uses("pii", "sidecar") ? await findIdentifiers(segments, layouts, this.#scan) : undefined;
    const fields = [...(identifiers?.values() ?? [])].flat();
    for (const { text, spans } of fields) this.#memory.learn(text, spans);
    for (const field of fields)
      addSpans(
        field,
        this.#memory.findKnown(field.text).map((span) => ({ ...span, detector: KNOWN })),
      );
    const exposed = fields.filter(({ findings }) => findings.length > 0);
    for (const { segment, findings } of exposed) this.#count(segment, findings);
    this.#foundIdentifiers ||= exposed.length > 0;

    const blocked = segments[actions.indexOf("block")];
    if (blocked) {
      const message = `Screening found a suspected injection in ${describe(blocked)}, and \`screen.on.${blocked.tier}\` is \`block\`.`;
      throw new ScreenStop("blocked", `${message} No model was called.`);
    }
    if (exposed[0] && this.#rules.mask.mode === "block") {
      this.#take("block");
      const message = `Screening found an identifier in ${describe(exposed[0].segment)}, and \`mask.mode\` is \`block\`.`;
      throw new ScreenStop("blocked", `${message} No model was called.`);
    }
    const literals = layouts.flat().filter((part) => typeof part === "string");
    for (const text of [...literals, ...fields.map((field) => field.text)]) this.#memory.placeholders.reserve(text);
    return segments.map((segment, index) =>
      actions[index] === "withhold" ? this.#withhold(segment) : this.#rewrite(segment, identifiers?.get(segment) ?? []),
    );
  }

  /** A string of the answer, with the real values back in it if the route asks for that. */
  restore(text: string): string {
    return this.#rules.mask.restore ? this.#memory.placeholders.restorePlainly(text) : text;
  }

  /** An answer as it may be stored or shown: with what was restored masked again, and any identifier that the model added. */
  async maskForKeeping(text: string): Promise<string> {
    const { detectors } = this.#rules.mask;
    if (detectors.length === 0) return text;
    const findings = await detect(text, { detectors });
    return this.#memory.replace(text, [...findings, ...this.#memory.placeholders.findValues(text)]);
  }

  /** Whether the answer must be withheld. */
  leaked(texts: readonly string[]): boolean {
    const { canary } = this;
    if (!canary || !leaksCanary(texts.join("\n"), canary)) return false;
    this.#tally.canary_leaked = true;
    this.#context.log({ level: "alert", code: "screen-canary-leaked" });
    return true;
  }

  /** The tool calls that the caller may have. */
  release<Call>(calls: Call[]): Call[] {
    if (!this.#taken.has("quarantine")) return calls;
    this.#tally.quarantined_tool_calls += calls.length;
    return [];
  }

  /** `null` when neither the screen nor the mask is on. */
  receipt(citationsDropped = 0): ScreenReceipt | null {
    const { screen, mask } = this.#rules;
    if (screen.mode === "off" && mask.mode === "off") return null;
    const strictest = (actions: Set<Action>) => ACTIONS.findLast((action) => actions.has(action)) ?? "none";
    return {
      policy_hash: policyHash(this.#rules),
      mode: screen.mode,
      mask: mask.mode,
      detectors: this.#scanners.map(({ id, version }) => ({ id, version })),
      findings: sortedBy(this.#counts, ([key]) => key).map(([, count]) => ({ ...count })),
      identifiers: this.#foundIdentifiers ? FATE_OF_IDENTIFIERS[mask.mode] : "none",
      risk_bucket: riskBucket(this.#topConfidence),
      action: strictest(this.#taken),
      enforce_action: strictest(this.#calledFor),
      ...this.#tally,
      citations_dropped: citationsDropped,
      degraded: this.#failed.size > 0,
      degraded_detectors: [...this.#failed],
    };
  }

  readonly #scan: Scan = async (kinds, text, origin) => {
    const { log, signal } = this.#context;
    const working = text ? this.#scanners.filter(({ id, kind }) => kinds.includes(kind) && !this.#failed.has(id)) : [];
    // The PII detectors share a pass. When it fails they are run one by one, to learn which of them is broken.
    const together = kinds.includes("pii") && (await scanTogether(working, text, origin).catch(() => undefined));
    if (together) return together;
    const findings: Finding[][] = [];
    for (const { id, required, scan } of working) {
      try {
        findings.push(await scan(text, origin, signal));
      } catch (error) {
        signal?.throwIfAborted();
        if (!this.#failed.has(id)) log({ level: "warn", code: "screen-degraded", cause: id });
        this.#failed.add(id);
        if (!required) continue;
        // Only our own errors are known not to quote the text.
        const reason = error instanceof ModelrigError ? ` ${error.message}` : "";
        const message = `\`${id}\` failed, and this route sends nothing without it. No model was called.${reason}`;
        throw new ScreenStop("invariant_violation", message);
      }
    }
    return findings.flat();
  };

  #judge(segment: Segment, findings: readonly Finding[]): Action | undefined {
    const { threshold, on } = this.#rules.screen;
    this.#count(segment, findings);
    for (const { confidence } of findings) this.#topConfidence = Math.max(this.#topConfidence ?? 0, confidence);
    if (!findings.some(({ confidence }) => confidence >= threshold)) return undefined;
    this.#calledFor.add(on[segment.tier]);
    return this.#take(this.#enforces ? on[segment.tier] : "flag");
  }

  #take(action: Action): Action {
    this.#taken.add(action);
    this.#calledFor.add(action);
    return action;
  }

  #count({ source }: Segment, findings: readonly Finding[]): void {
    for (const { detector, type } of findings) {
      cached(this.#counts, `${detector} ${type} ${source}`, () => ({ detector, type, source, count: 0 })).count++;
    }
  }

  #withhold({ url: _url, title: _title, ...segment }: Segment): Segment {
    this.#tally.withheld_segments++;
    return { ...segment, content: WITHHELD, withheld: true };
  }

  #rewrite(segment: Segment, fields: readonly ScannedField[]): Segment {
    const admitted = { ...segment };
    const strips = segment.slot === "block" || (this.#enforces && segment.tier === "untrusted");
    for (const key of strips ? TEXT_FIELDS : []) {
      const text = segment[key];
      if (text) admitted[key] = stripTagCharacters(text);
    }
    for (const { key, text, spans } of this.#rules.mask.mode === "mask" ? fields : []) {
      if (spans.length > 0) admitted[key] = this.#memory.placeholders.replace(text, spans);
    }
    return admitted;
  }
}

function describe({ source, name }: Segment): string {
  return {
    template: "the template",
    variable: `the variable \`${name}\``,
    search: "a search result",
    tool_result: "a tool result",
    proxy_user: "the proxied user's message",
  }[source];
}

function riskBucket(confidence: number | undefined): RiskBucket {
  if (confidence === undefined) return "none";
  return confidence >= 0.8 ? "high" : confidence >= 0.5 ? "medium" : "low";
}

/** Letters only: the normaliser decodes base64 and hex only when the result reads as a word. */
function createCanary(): string {
  return createNonce().replace(/\d/g, (digit) => "ghjkmnpqrs".charAt(Number(digit)));
}

/** Also true when the canary is in another case, split up, reversed, escaped or encoded. */
function leaksCanary(text: string, canary: string): boolean {
  const reversed = [...canary].reverse().join("");
  return [text, normalise(text).text].some((reading) => {
    const letters = reading.toLowerCase().replace(/[^a-z]+/g, "");
    return letters.includes(canary) || letters.includes(reversed);
  });
}

/** Of the resolved policy alone, so a route hashes the same in any folder and in an exported bundle. */
export function policyHash({ screen, mask }: { screen: ScreenPolicy; mask: MaskPolicy }): string {
  return digest({
    screen: { ...screen, detectors: screen.detectors.toSorted(), except: screen.except.toSorted() },
    mask: { ...mask, detectors: mask.detectors.toSorted() },
  });
}
