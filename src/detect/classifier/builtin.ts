import { notBuilt } from "../../core/not-built.js";
import type { Detector } from "../detector.js";

/** Reads the weights once. */
export function loadBuiltinClassifier(): Detector {
  return notBuilt();
}
