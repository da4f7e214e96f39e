import { PLACEHOLDERS } from "../session/placeholders.js";
import type { Screened } from "../session/tool-session.js";
import { type Entry, type StoredText, storedTexts, withoutNative } from "./conversation.js";

/** The entries of a turn under way. They may hold text whose verdict is still to come, so only `storable` leaves it. */
export class Transcript {
  readonly earlier: readonly Entry[];
  readonly added: Entry[] = [];
  readonly #screenings = new Map<StoredText, Screened<unknown>>();

  constructor(earlier: readonly Entry[]) {
    this.earlier = earlier;
  }

  /** Ties a text to its check, whose status may still change. */
  follow<Text extends StoredText>(text: Text, screened: Screened<unknown>): Text {
    this.#screenings.set(text, screened);
    return text;
  }

  /** Takes out the input that the provider has just refused. Left in, it would get every later turn refused too. */
  dropRefused(): void {
    const last = this.added.at(-1);
    if (last?.role !== "tool") this.added.splice(0, this.added.length, { role: "blocked", category: "refused" });
    else for (const each of last.results) each.content = PLACEHOLDERS[each.isError ? "refusedError" : "refused"];
  }

  /** The entries with every verdict applied. Whatever follows a text that was taken back may derive from it, and goes. */
  storable(): Entry[] {
    const entries = [...this.earlier];
    for (const entry of this.added) {
      entries.push(entry);
      const takenBack = storedTexts(entry).filter((text) => this.#applyVerdict(text));
      if (takenBack.length > 0) return withoutNative(entries);
    }
    return entries;
  }

  /** Whether the text had to be taken back. */
  #applyVerdict(text: StoredText): boolean {
    const status = this.#screenings.get(text)?.status;
    if (status === "withheld" || status === "unscreened") text.mark = status;
    if (status !== "flagged-late" && status !== "pending") return false;
    text.mark = "withheld";
    text.content = status === "pending" ? PLACEHOLDERS.unjudged : PLACEHOLDERS.readThenWithheld;
    return true;
  }
}
