// Removes the thinking that some servers leave in an answer's text.
import type { Answer, OnPiece, Target } from "./adapter.js";
import type { ModelRequest, OnText } from "./model.js";
import { ModelError } from "./model-error.js";
import type { Traits } from "./model-traits.js";

const OPENING = /^\s*<(think|thinking)>/;
const CLOSING = "</think>";
// JSON can hold no line break inside a string, so this never matches a tag that a verdict quotes.
const CLOSING_LINE = /(?<=\n)<\/think>|<\/think>(?=\r?\n)/;

/**
 * Some chat templates open the thinking block themselves, so that the reply holds only its end. A free answer may
 * quote that tag too, so for an unknown model it counts only where a few words or JSON were asked for.
 */
function mayBeginInThought(
  { opensThinking }: Traits,
  { reasoning, outputSchema }: ModelRequest,
  thoughtApart: boolean,
) {
  if (opensThinking === false) return false;
  // A server that gives the thinking apart has left none in the text.
  return reasoning === "off" || outputSchema !== undefined || (opensThinking === true && !thoughtApart);
}

export function withoutThinking({ id, traits }: Target, request: ModelRequest, answer: Answer): Answer {
  const mayBeInThought = mayBeginInThought(traits, request, answer.thought);
  const text = stripThinking(answer.text, mayBeInThought);
  if (text === undefined && answer.stop !== "length" && answer.stop !== "refusal") {
    throw new ModelError("malformed", `${id} never closed its thinking block, so it gave no answer.`);
  }
  if (text !== answer.text) return { ...answer, text: text ?? "", thought: true };
  // With no tag at either end, thinking shows only as a cap that was spent before any JSON began.
  const wantsJsonAtOnce = request.reasoning === "off" && request.outputSchema !== undefined;
  const isThoughtCut = mayBeInThought && wantsJsonAtOnce && answer.stop === "length" && !/^\s*[[{`]/.test(text);
  return isThoughtCut ? { ...answer, text: "", thought: true } : answer;
}

/**
 * The answer that follows a reply's thinking, or `undefined` when the thinking never ends.
 * Tags further on are left alone: they belong to the answer, which may be quoting a web page.
 */
export function stripThinking(text: string, mayBeInThought = true): string | undefined {
  const closing = mayBeInThought ? findLoneClosing(text) : -1;
  let answer = closing < 0 ? text : text.slice(closing + CLOSING.length).trimStart();
  for (let opening = OPENING.exec(answer); opening; opening = OPENING.exec(answer)) {
    const tag = `</${opening[1]}>`;
    const end = answer.indexOf(tag);
    if (end < 0) return undefined;
    answer = answer.slice(end + tag.length).trimStart();
  }
  return answer;
}

function findLoneClosing(text: string): number {
  const first = text.indexOf(CLOSING);
  if (first < 0) return -1;
  const onItsLine = text.search(CLOSING_LINE);
  const mayBeQuoted = /^\s*["[]/.test(text) || text.lastIndexOf("{", first) >= 0;
  const closing = onItsLine >= 0 || mayBeQuoted ? onItsLine : first;
  return closing >= 0 && text.lastIndexOf("<think", closing) < 0 ? closing : -1;
}

/** Passes on a streamed answer once it is past its thinking. What it holds back to the end, the caller takes from the reply. */
export function hideThinking(traits: Traits, request: ModelRequest, onText: OnText): OnPiece {
  let held: string | undefined = "";
  let isThinking = false;
  let tail = "";
  return (piece, thoughtApart = false) => {
    if (held === undefined) return onText(piece);
    if (piece === "") return;
    held += piece;
    // Looking only at the end keeps a long thought from being read again for each piece.
    tail = tail.slice(-CLOSING.length) + piece;
    if (isThinking && !tail.includes("</think")) return;
    const mayBeInThought = mayBeginInThought(traits, request, thoughtApart);
    const answer = mayBeInThought && !CLOSING_LINE.test(held) ? undefined : stripThinking(held, mayBeInThought);
    isThinking = answer === undefined;
    const start = answer?.trimStart() ?? "";
    if (answer === undefined || "<think>".startsWith(start) || "<thinking>".startsWith(start)) return;
    held = undefined;
    onText(answer);
  };
}
