// Chat interfaces render a model's reasoning as Markdown, so its images would load too. But a provider signs reasoning,
// and refuses it back if one letter has changed. So these are broken in a way that can be undone, with a hair space.
import { mapStrings } from "../base/json.js";

/** Breaks every image and HTML tag in each string of `reasoning`, also one that the next piece of a stream completes. */
export function defuseReasoning<Reasoning>(reasoning: Reasoning): Reasoning {
  return mapStrings(reasoning, (text) => text.replace(/!(?=\[|$)|<(?=[a-z]|$)/gi, "$&\u200a")) as Reasoning;
}

/** The reasoning as the model wrote it. */
export function restoreReasoning<Reasoning>(reasoning: Reasoning): Reasoning {
  return mapStrings(reasoning, (text) => text.replace(/(?<=[!<])\u200a/g, "")) as Reasoning;
}
