import type { OnText } from "../models/model.js";
import type { ToolSession } from "../session/tool-session.js";
import { ImageDefuser, PASSAGE_BREAK } from "./image-defuser.js";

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
