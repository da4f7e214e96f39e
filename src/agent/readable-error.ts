import { isRecord } from "../core/json.js";
import { resultText } from "../guard/result-text.js";

/** An HTTP client's error holds sockets and cycles, which cannot be screened. Only its message then goes on. */
export function readableError(error: unknown): unknown {
  try {
    resultText(error);
    return error;
  } catch {
    return new Error(isRecord(error) && typeof error.message === "string" ? error.message : "The tool failed.");
  }
}
