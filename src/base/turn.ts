import { isRecord } from "./json.js";

/** An earlier turn of a conversation, as moderation's context. */
export interface Turn {
  role: "user" | "assistant";
  text: string;
}

export function isTurn(value: unknown): value is Turn {
  return isRecord(value) && (value.role === "user" || value.role === "assistant") && typeof value.text === "string";
}
