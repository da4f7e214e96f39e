import type { OnText } from "../models/model.js";
import type { Holds } from "../session/holds.js";
import { countDecided } from "../session/images.js";
import type { ToolSession } from "../session/tool-session.js";

export const PASSAGE_BREAK = "\n\n";
/** Stands for a later step's text at its worst: it gives every image that is still open an untrusted address. */
const WORST_SEQUEL = " ]: //sequel.invalid";

/** Defuses the images of a text that comes in pieces. What it returns joins up to the result for the whole text. */
export class ImageDefuser {
  readonly #actions: Holds;
  #passed: string;
  #undecided = "";
  #isDefusing = false;

  /** `shown` is the text that this one follows, if that was not ended with `endStep`. */
  constructor(actions: Holds, shown = "") {
    this.#actions = actions;
    this.#passed = shown;
  }

  /** The text that can be shown now, which may be none. */
  write(piece: string): string {
    if (typeof piece !== "string") throw new TypeError("Each piece of an answer must be a string. Decode bytes first.");
    // What was shown before untrusted text was read, such as a last "!", must not open an image now.
    const startsDefusing = this.#actions.defusesImages && !this.#isDefusing && piece !== "";
    this.#isDefusing ||= startsDefusing;
    const text = (startsDefusing ? findSeparator(this.#passed) : this.#undecided) + piece;
    const decided = text.slice(0, this.#actions.defusesImages ? countDecided(text) : undefined);
    this.#undecided = text.slice(decided.length);
    this.#passed += decided;
    return this.#actions.defuseImages(decided);
  }

  /** The rest of the text. If the answer goes on in a later step, no image is left open for that step to complete. */
  end({ goesOn = false } = {}): string {
    if (this.#undecided === "") return "";
    const sequel = goesOn ? WORST_SEQUEL : "";
    const rest = this.#actions.defuseImages(this.#passed + this.#undecided + sequel, this.#passed.length);
    return rest.slice(0, rest.length - sequel.length);
  }

  /** As `end`, for a loop that puts nothing between the texts of its steps. */
  endStep({ goesOn }: { goesOn: boolean }): string {
    const rest = this.end({ goesOn });
    return goesOn ? rest + findSeparator(this.#passed + rest) : rest;
  }
}

function findSeparator(shown: string): string {
  return countDecided(shown) < shown.length ? PASSAGE_BREAK : "";
}

/** For a step's reply that came whole: returns a function to call on each of its `count` texts in turn. */
export function defuseInTurn(images: ImageDefuser, count: number, step: { goesOn: boolean }): (text: string) => string {
  let left = count;
  return (text) => images.write(text) + (--left === 0 ? images.endStep(step) : "");
}

/** Passes a turn's text on at once while no verdict is pending, holds it while one is, and drops it on a flag. */
export class AnswerStream {
  readonly #session: ToolSession;
  readonly #onText: OnText;
  readonly #stop: AbortSignal;
  #held = "";
  #releasing: Promise<void> | undefined;
  #failure: { error: unknown } | undefined;
  #hasShown = false;
  #lastPassage = "";

  constructor(session: ToolSession, onText: OnText, stop: AbortSignal) {
    this.#session = session;
    this.#onText = onText;
    this.#stop = stop;
  }

  /** Takes the text of one model call. `end` returns all of it, defused. */
  openPassage(): { write: OnText; end(step: { goesOn: boolean }): string } {
    const images = new ImageDefuser(this.#session.actions);
    this.#lastPassage = "";
    const send = (text: string) => {
      if (this.#failure) throw this.#failure.error;
      if (text === "") return;
      const needsBreak = this.#lastPassage === "" && (this.#hasShown || this.#held !== "");
      this.#held += needsBreak ? PASSAGE_BREAK + text : text;
      this.#lastPassage += text;
      this.#releasing ??= this.#release();
    };
    return {
      write: (piece) => send(images.write(piece)),
      end: (step) => {
        send(images.end(step));
        return this.#lastPassage;
      },
    };
  }

  /** Waits until all that was held is shown or dropped. Rejects with whatever `onText` threw. */
  async drained(): Promise<void> {
    await this.#releasing;
    if (this.#failure) throw this.#failure.error;
  }

  /** Shows the turn's closing text, unless that is the passage which has just been shown. */
  close(text: string): void {
    if (text !== "" && text !== this.#lastPassage) this.#onText(this.#hasShown ? PASSAGE_BREAK + text : text);
  }

  async #release(): Promise<void> {
    const session = this.#session;
    // The turn reports a check's error itself.
    await session.settle().catch(() => {});
    const text = this.#held;
    this.#held = "";
    this.#releasing = undefined;
    if (session.failed || session.tripped || session.block || this.#stop.aborted) {
      this.#lastPassage = "";
      return;
    }
    this.#hasShown = true;
    try {
      this.#onText(text);
    } catch (error) {
      this.#failure = { error };
    }
  }
}
