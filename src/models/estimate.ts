// Token counts without a tokeniser: what a request may cost, and whether a server read all of it.
import { cached } from "../base/collections.js";
import { stringifyJson } from "../base/json.js";
import type { ModelRequest, Price } from "./model.js";

/** Everything in a request that a model reads, near enough for counting. */
function promptText({ system, messages, tools, outputSchema }: ModelRequest): string {
  const turns = messages.map((message) => (message.role === "user" ? message.text : stringifyJson(message)));
  return [system, ...turns, stringifyJson(tools) ?? "", stringifyJson(outputSchema) ?? ""].join("\n");
}

/** On the high side for prose, which runs at four bytes or more a token. */
export function estimateInputTokens(request: ModelRequest): number {
  return Math.ceil(Buffer.byteLength(promptText(request)) / 3);
}

/** What a call costs if its answer fills the cap. */
export function estimateCostUsd(request: ModelRequest, price: Price): number {
  return (estimateInputTokens(request) * price.input + request.maxOutputTokens * price.output) / 1e6;
}

/** Servers keep a few tokens of their context for themselves. */
const SLACK_TOKENS = 8;
// No server has a smaller context, so a lower count is a server that doesn't count.
const SMALLEST_CONTEXT = 512 - SLACK_TOKENS;
const WORD = /[\u3040-\u9fff\uac00-\ud7af]{1,2}|[\p{L}\p{M}\p{N}]{1,16}/gu;

/** Whether a server's count of a prompt is the size of a usual context, of `smallest` tokens or more. */
export function fillsAContext(tokensRead: number, smallest = 2_000): boolean {
  return tokensRead > smallest && Math.abs(tokensRead - 2 ** Math.round(Math.log2(tokensRead))) <= SLACK_TOKENS;
}

/** A guard's policies are most of its prompts, and the same from one call to the next. */
const wordsBySystem = new Map<string, number>();
const REMEMBERED_SYSTEMS = 8;

/** Every tokeniser spends at least one token on a word, so a lower count shows that the prompt was cut. */
export function isFewerThanWords(tokensRead: number, { system, messages }: ModelRequest): boolean {
  if (tokensRead < SMALLEST_CONTEXT) return false;
  if (wordsBySystem.size > REMEMBERED_SYSTEMS) wordsBySystem.clear();
  const texts = messages.flatMap((each) =>
    each.role === "tool" ? each.results.map(({ content }) => content) : each.text,
  );
  const systemWords = cached(wordsBySystem, system, countWords);
  return tokensRead < texts.reduce((words, text) => words + countWords(text), systemWords) * 0.9;
}

function countWords(text: string): number {
  let words = 0;
  while (WORD.test(text)) words++;
  return words;
}
