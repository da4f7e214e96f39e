import type { Answer } from "./adapter.js";
import { ModelError } from "./model-error.js";

export function withoutThinking(id: string, answer: Answer): Answer {
  const text = stripThinking(answer.text);
  if (text === answer.text) return answer;
  if (text === undefined && answer.stop !== "length" && answer.stop !== "refusal") {
    throw new ModelError("malformed", `${id} never closed its thinking block, so it gave no answer.`);
  }
  return { ...answer, text: text ?? "", thought: true };
}

const OPENING = /^\s*<(think|thinking)>/;
// Some chat templates open the block themselves, so that the reply holds only its end.
const CLOSING_LINE = "\n</think>\n";

/**
 * The answer that follows a reply's thinking, or `undefined` when the thinking never ends.
 * Tags further on are left alone: they belong to the answer, which may be quoting a web page.
 */
export function stripThinking(text: string): string | undefined {
  const closing = text.indexOf(CLOSING_LINE);
  const isOpenedByTemplate = closing >= 0 && text.lastIndexOf("<think>", closing) < 0;
  let answer = isOpenedByTemplate ? text.slice(closing + CLOSING_LINE.length).trimStart() : text;
  for (let opening = OPENING.exec(answer); opening; opening = OPENING.exec(answer)) {
    const tag = `</${opening[1]}>`;
    const end = answer.indexOf(tag);
    if (end < 0) return undefined;
    answer = answer.slice(end + tag.length).trimStart();
  }
  return answer;
}
