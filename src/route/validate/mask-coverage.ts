import { IDENTIFIER_CLASSES } from "../../detect/pii/coverage.js";
import { phiPosture } from "../phi-posture.js";
import type { Route } from "../route.js";

/** Safe Harbor classes by name. "Masked" means that a detector looks for the class, not that it finds every one. */
export interface MaskCoverage {
  masked: string[];
  partly_masked: string[];
  not_masked: string[];
}

export function maskCoverage(route: Route): MaskCoverage {
  const { masked, sidecar } = phiPosture(route);
  const coverage: MaskCoverage = { masked: [], partly_masked: [], not_masked: [] };
  for (const { name, detectors, needsSidecar } of IDENTIFIER_CLASSES) {
    const running = detectors.map((slug) => route.mask.detectors.some((id) => id.startsWith(`pii:${slug}@`)));
    const parts = needsSidecar ? [...running, sidecar] : running;
    if (!masked || !parts.includes(true)) coverage.not_masked.push(name);
    else coverage[parts.includes(false) ? "partly_masked" : "masked"].push(name);
  }
  return coverage;
}
