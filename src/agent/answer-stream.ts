import type { OnText } from "../models/model.js";
import type { Holds } from "../session/holds.js";
import { countDecided } from "../session/images.js";
import type { ToolSession } from "../session/tool-session.js";

export const PASSAGE_BREAK = "\n\n";

/** Defuses the images of a text that comes in pieces. What it returns joins up to the result for the whole text. */
export class ImageDefuser {
  readonly #actions: Holds;
  #passed = "";
  #undecided = "";

  constructor(actions: Holds) {
    this.#actions = actions;
  }

  /** The text that can be shown now, which may be none. */
  write(piece: string): string {
    if (typeof piece !== "string") throw new TypeError("Each piece of an answer must be a string. Decode bytes first.");
    const text = this.#undecided + piece;
    const decided = text.slice(0, this.#actions.defusesImages ? countDecided(text) : undefined);
    this.#undecided = text.slice(decided.length);
    this.#passed += decided;
    return this.#actions.defuseImages(decided);
  }

  end(): string {
    return this.#undecided && this.#actions.defuseImages(this.#passed + this.#undecided, this.#passed.length);
  }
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
  openPassage(): { write: OnText; end(): string } {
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
      end: () => {
        send(images.end());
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
