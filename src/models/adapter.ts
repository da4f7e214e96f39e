import { type JsonSchema, stringifyJson } from "../base/json.js";
import type { ModelReply, ModelRequest } from "./model.js";
import type { Traits } from "./model-traits.js";
import type { Endpoint } from "./resolve-endpoint.js";

/** One model at one endpoint. */
export interface Target {
  /** `provider/model`. */
  id: string;
  /** The name that is sent, which may be a deployment's. */
  model: string;
  endpoint: Endpoint;
  traits: Traits;
}

export interface Tokens {
  /** Cached tokens included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** What the provider says that it charged. */
  costUsd?: number;
}

/** A reply in our terms, with tool names still as the provider spells them. */
export interface Answer extends Pick<ModelReply, "text" | "toolCalls" | "stop" | "refusalCategory" | "native"> {
  tokens: Tokens;
  /** The reply shows that the model spent tokens on thinking. */
  thought: boolean;
}

/** One API's way to ask and to answer. */
export interface Adapter {
  path: string;
  /** The request's tools are already valid, and its cap is the one to send. Fields left `undefined` aren't sent. */
  write(target: Target, request: ModelRequest, isStreamed: boolean): Fields;
  read(target: Target, body: unknown): Answer;
  collect(onText: OnPiece): Collector;
}

/** `thoughtApart`: the server has sent thinking in a field of its own. */
export type OnPiece = (piece: string, thoughtApart?: boolean) => void;

export type Fields = Record<string, unknown>;

/** Builds, from a stream's events, the body that the same call would have had without streaming. */
export interface Collector {
  add(event: Fields): void;
  /** `undefined` when the stream ended before its answer did. */
  end(): unknown;
}

export function filteredAnswer(): Answer {
  const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return { text: "", toolCalls: [], stop: "refusal", tokens, thought: false };
}

/** A token count from a reply's field; 0 when the server gives none. */
export function tokenCount(value: unknown): number {
  return typeof value === "number" && value > 0 && Number.isFinite(value) ? value : 0;
}

/** The system prompt for a provider that cannot be given the output schema natively. */
export function describeSchema(system: string, schema: JsonSchema): string {
  const demand = `Answer with one JSON value and no other text. It must match this JSON Schema:\n${stringifyJson(schema)}`;
  return system ? `${system}\n\n${demand}` : demand;
}
