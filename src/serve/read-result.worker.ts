// Parses a large request to check a tool result, and turns the result into the text that the guard reads.
import { isUtf8 } from "node:buffer";
import { fieldsOf, parseExactJson } from "../base/json.js";
import { answerWith } from "../base/threads.js";
import { resultText } from "../guard/result-text.js";

/** Gives `undefined` for anything but a plain, well-formed request. The server then reads it, and says what is wrong. */
answerWith(async (bytes: Uint8Array) => {
  const { result, tool, ...others } = fieldsOf(isUtf8(bytes) && parseExactJson(new TextDecoder().decode(bytes)));
  if (result === undefined || Object.keys(others).length > 0) return undefined;
  const { text, unscannedParts } = resultText(result);
  return unscannedParts === 0 ? { result: text, tool: tool ?? undefined } : undefined;
});
