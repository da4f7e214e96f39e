import { stringifyJson } from "../base/json.js";
import type { ModelRequest, Price } from "./model.js";

/** Everything in a request that a model reads, near enough for counting. */
export function promptText({ system, messages, tools, outputSchema }: ModelRequest): string {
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
