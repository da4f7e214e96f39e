import { ModelrigError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { resultText } from "../guard/result-text.js";
import { type Intent, readIntent } from "./intent.js";
import { type Heard, Origin } from "./origin.js";
import { findSource, isScanned, type ToolTraits } from "./tool-traits.js";
import { listValues } from "./values.js";

/** What the action guard knows of a conversation, as plain JSON. It holds the text of results. */
export interface SavedProvenance {
  format: typeof FORMAT;
  version: typeof VERSION;
  heard: Heard[];
  /** Digests of the calls that a person approved. */
  approved: string[];
  /** Old results were dropped to stay within the limit. */
  forgot?: boolean;
}

const FORMAT = "modelrig-provenance";
const VERSION = 1;
const MAX_CHARS = 24_000_000;
const MAX_RESULTS = 20_000;

/** Where everything in one model's context came from. */
export class Provenance {
  readonly approved = new Set<string>();
  /** What the person and the operator wrote, oldest first. */
  readonly given: Origin[] = [];
  /** Tools' results and descriptions, oldest first. */
  readonly results: Origin[] = [];
  forgot = false;
  #chars = 0;
  #intent: Intent | undefined;

  constructor(saved?: SavedProvenance) {
    if (!saved) return;
    checkSaved(saved);
    for (const heard of saved.heard) this.add(heard);
    for (const digest of saved.approved) this.approved.add(digest);
    this.forgot ||= saved.forgot === true;
  }

  add(heard: Heard): void {
    const { from, text } = heard;
    if (from === "person" || from === "operator") {
      // What is said again is kept once, as the latest.
      const earlier = this.given.findIndex((origin) => origin.from === from && origin.text === text);
      this.given.push(...(earlier < 0 ? [new Origin(heard)] : this.given.splice(earlier, 1)));
      this.#intent = undefined;
      return;
    }
    // A server lists its tools again and again.
    if (from === "description" && this.results.some((origin) => origin.text === text)) return;
    const origin = new Origin(heard);
    this.results.push(origin);
    this.#chars += origin.size;
    while (this.results.length > 1 && (this.#chars > MAX_CHARS || this.results.length > MAX_RESULTS)) {
      this.#chars -= this.results.shift()?.size ?? 0;
      this.forgot = true;
    }
  }

  /** Takes what a tool gave. The text parts of an MCP result are read one by one, since each has its own shape. */
  addResult(tool: ToolTraits, args: unknown, result: unknown): void {
    const from = isScanned(tool) || tool.secondHand ? "untrusted" : "own";
    const label = [tool.name, findSource(args)].filter(Boolean).join(" ");
    const asked = listValues(args)
      .map(({ value }) => value)
      .join("\n");
    const { content, ...rest } = isRecord(result) && !isTextPart(result) ? result : { content: [result].flat() };
    const isParts = Array.isArray(content) && content.length > 0 && content.every(isTextPart);
    const parts = isParts
      ? [...content.map(({ text }) => text), ...(Object.keys(rest).length > 0 ? [rest] : [])]
      : [result];
    for (const part of parts) this.add({ from, label, asked, text: readIfPossible(part) });
  }

  /** Takes what an outsider's server says about its tool. */
  addDescription(tool: string, definition: unknown): void {
    this.add({ from: "description", label: `the description of ${tool}`, text: readIfPossible(definition) });
  }

  /**
   * Whether anything that an outsider may have written is in the context. A description speaks of its tool's work, so
   * it tells nothing apart unless it can be set against the person's words.
   */
  get holdsUntrusted(): boolean {
    return (
      this.forgot || this.results.some(({ from }) => from === "untrusted" || (from === "description" && this.intent))
    );
  }

  /** What the person has called for. Absent where their words are unknown, as in the proxy. */
  get intent(): Intent | undefined {
    const messages = this.given.filter(({ from }) => from === "person");
    if (messages.length > 0) this.#intent ??= readIntent(messages.map(({ text }) => text).join("\n"));
    return this.#intent;
  }

  /** Whether the person or the operator wrote this value, letter for letter and whole. */
  isGiven(value: string): boolean {
    return this.given.some((origin) => origin.holds(value));
  }

  toJSON(): SavedProvenance {
    const heard = [...this.given, ...this.results].map(({ from, text, label, asked }) => ({
      from,
      text,
      label,
      asked,
    }));
    return { format: FORMAT, version: VERSION, heard, approved: [...this.approved], forgot: this.forgot };
  }
}

/** A tool that isn't screened may return a stream, whose values then count as coming from nowhere. */
function readIfPossible(result: unknown): string {
  try {
    return resultText(result).text;
  } catch {
    return "";
  }
}

function isTextPart(part: unknown): part is { text: string } {
  return isRecord(part) && part.type === "text" && typeof part.text === "string";
}

function checkSaved({ format, version, heard, approved }: SavedProvenance): void {
  if (format === FORMAT && version > VERSION) {
    throw new ModelrigError("provenance/newer-version", "A newer modelrig wrote this provenance. Upgrade to read it.");
  }
  const isWhole =
    Array.isArray(approved) && Array.isArray(heard) && heard.every((each) => typeof each?.text === "string");
  if (format === FORMAT && version === VERSION && isWhole) return;
  throw new ModelrigError(
    "provenance/invalid",
    "This is not a saved provenance. Pass the one that settle() gave, unedited.",
  );
}
