import { estimateInputTokens, promptText } from "../models/estimate.js";
import type { ModelRequest } from "../models/model.js";

/** Servers keep a few tokens of their context for themselves. */
const SLACK_TOKENS = 8;
// No server has a smaller context, so a lower count is a server that doesn't count.
const SMALLEST_CONTEXT = 512 - SLACK_TOKENS;
const WORD = /[\u3040-\u9fff\uac00-\ud7af]{1,2}|[\p{L}\p{M}\p{N}]{1,16}/gu;

/** The policy is most of a short prompt, and the same from one call to the next. */
let policy = { text: "", words: 0 };

/** Some servers cut a prompt to fit their context and still answer 200. Only the token count gives them away. */
export function seemsTruncated(request: ModelRequest, tokensRead: number, canSplit: boolean): boolean {
  if (tokensRead < SMALLEST_CONTEXT || tokensRead >= estimateInputTokens(request)) return false;
  const nearestPowerOfTwo = 2 ** Math.round(Math.log2(tokensRead));
  // The policy and a short text often come to 1,024 tokens by chance. That is worth a split, but not a lost verdict.
  const fillsAContext =
    tokensRead > (canSplit ? 1_000 : 2_000) && Math.abs(tokensRead - nearestPowerOfTwo) <= SLACK_TOKENS;
  if (fillsAContext) return true;
  if (policy.text !== request.system) policy = { text: request.system, words: countWords(request.system) };
  // Every tokeniser spends at least one token on a word.
  return tokensRead < (policy.words + countWords(promptText({ ...request, system: "" }))) * 0.9;
}

function countWords(text: string): number {
  let words = 0;
  while (WORD.test(text)) words++;
  return words;
}
