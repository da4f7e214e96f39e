import { parseJson } from "../base/json.js";
import type { Holds } from "../session/holds.js";
import { countDecided } from "../session/images.js";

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

/** Defuses the text of one step of a framework's loop. */
export type StepDefuser = Pick<ImageDefuser, "write" | "endStep">;

/** A string's quote mark, a run of plain text, or an escape. One that lacks its end is the end of the piece. */
const JSON_TOKEN = /"|[^"\\]+|\\(?:u[\s\S]{0,4}|[\s\S]?)/g;

/** For an answer that should be JSON: each string is defused as it will read once parsed, and the JSON stays valid. */
export class JsonImageDefuser implements StepDefuser {
  readonly #actions: Holds;
  /** Takes the whole text, if that turns out not to be JSON. */
  readonly #prose: ImageDefuser;
  #isJson: boolean | undefined;
  #openString: ImageDefuser | undefined;
  #halfEscape = "";

  constructor(actions: Holds, shown?: string) {
    this.#actions = actions;
    this.#prose = new ImageDefuser(actions, shown);
  }

  write(piece: string): string {
    if (piece.trim() !== "") this.#isJson ??= this.#actions.defusesImages && /^["[{]/.test(piece.trimStart());
    if (!this.#isJson) return this.#prose.write(piece);
    const text = this.#halfEscape + piece;
    this.#halfEscape = "";
    return text.replace(JSON_TOKEN, (token) => this.#rewrite(token));
  }

  endStep(step: { goesOn: boolean }): string {
    return this.#isJson ? escapeJson(this.#openString?.endStep(step) ?? "") : this.#prose.endStep(step);
  }

  #rewrite(token: string): string {
    const open = this.#openString;
    if (token === '"') {
      this.#openString = open ? undefined : new ImageDefuser(this.#actions);
      return `${escapeJson(open?.end() ?? "")}"`;
    }
    // JSON has none of these between its strings, and no image opens without one.
    if (!open) return token.replace(/[!<(]/g, "");
    if (!token.startsWith("\\")) return escapeJson(open.write(token));
    if (token.length === (token[1] === "u" ? 6 : 2))
      return escapeJson(open.write(String(parseJson(`"${token}"`) ?? token)));
    this.#halfEscape = token;
    return "";
  }
}

function escapeJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** For a step's reply that came whole: returns a function to call on each of its `count` texts in turn. */
export function defuseInTurn(images: StepDefuser, count: number, step: { goesOn: boolean }): (text: string) => string {
  let left = count;
  return (text) => images.write(text) + (--left === 0 ? images.endStep(step) : "");
}
