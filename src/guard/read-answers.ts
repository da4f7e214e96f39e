import { isRecord, parseJson } from "../core/json.js";
import type { Guard } from "./guard.js";
import type { Judgement } from "./verdict.js";

export const MAX_EVIDENCE_CHARS = 300;

/**
 * Stage 1's word. The two directions differ on purpose: a `yes` only buys a second look, so it may
 * be followed by anything, while a `no` releases the text, so it must stand alone on its line.
 */
export function readStage1(answer: string): "yes" | "no" | undefined {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}?]+/gu) ?? [];
  const [firstLine = ""] = answer.trim().split("\n", 1);
  const [first, second] = wordsOf(firstLine);
  if (first === "yes") return "yes";
  return first === "no" && second === undefined && !wordsOf(answer).includes("yes") ? "no" : undefined;
}

/** Stage 2's verdict. The deciding field must hold one of its exact values: no defaults, no truthiness. */
export function readStage2(answer: string, { field, values }: Guard["decision"]): Judgement | undefined {
  const unfenced = answer
    .trim()
    .replace(/^```(?:json)?/i, "")
    .replace(/```$/, "");
  const verdict = parseJson(unfenced);
  if (!isRecord(verdict)) return undefined;

  const value = verdict[field];
  if (typeof value !== "string" && typeof value !== "boolean") return undefined;
  // Constrained decoding can change the letter case of an enum's value.
  const category = values.get(typeof value === "string" ? value.toLowerCase() : value);
  if (category === undefined) return undefined;
  if (category === "clean") return { outcome: "clean" };

  const quoted = (text: unknown) => (typeof text === "string" ? text.slice(0, MAX_EVIDENCE_CHARS) : "");
  return {
    outcome: "flagged",
    category,
    evidence: { excerpt: quoted(verdict.excerpt), reason: quoted(verdict.reason) },
  };
}
