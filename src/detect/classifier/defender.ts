import { notBuilt } from "../../core/not-built.js";
import type { Detector } from "../detector.js";

/** What must be installed before this detector can run, or `undefined`. Loads nothing heavy. */
export function whatDefenderLacks(): string | undefined {
  return "its weights and an ONNX runtime";
}

export async function loadDefender(): Promise<Detector> {
  return notBuilt();
}
