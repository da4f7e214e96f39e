import { notBuilt } from "../../core/not-built.js";
import type { PiiClass } from "../catalog.js";
import type { Detector } from "../detector.js";

export function piiDetector(name: PiiClass): Detector {
  return notBuilt(name);
}
