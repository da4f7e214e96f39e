import { resolveDetectors } from "../detect/catalog.js";
import type { FileCheck } from "./file-check.js";
import { eligibleCandidates, type Route } from "./route.js";
import type { RouteFile } from "./route-schema.js";

export interface PhiPosture {
  /** `mask.mode` is `mask` or `block`. */
  masked: boolean;
  zeroRetention: boolean;
  /** A sidecar is declared and the screen is on. */
  sidecar: boolean;
  /** What a phi route still lacks. Always empty on other routes. */
  unmet: ("mask" | "zero_retention_or_sidecar")[];
  /** A phi route that only its sidecar lets through: a sidecar failure must stop it under `detect` too. */
  restsOnSidecar: boolean;
}

export function phiPosture(route: Pick<Route, "classification" | "mask" | "require" | "screen">): PhiPosture {
  const isPhi = route.classification === "phi";
  const masked = route.mask.mode === "mask" || route.mask.mode === "block";
  const { zeroRetention } = route.require;
  const sidecar = route.screen.mode !== "off" && route.screen.sidecar !== undefined;
  const unmet: PhiPosture["unmet"] = [];
  if (isPhi && !masked) unmet.push("mask");
  if (isPhi && !zeroRetention && !sidecar) unmet.push("zero_retention_or_sidecar");
  return { masked, zeroRetention, sidecar, unmet, restsOnSidecar: isPhi && sidecar && !zeroRetention };
}

/** The phi gate, and what follows from a route's promise to keep no content. */
export function checkPhi(check: FileCheck<RouteFile>, route: Route): void {
  const { mask, screen, require = [], capture } = check.content;
  const { unmet } = phiPosture(route);
  const isPhi = route.classification === "phi";

  if (unmet.includes("mask")) {
    check.error(mask ? ["mask", "mode"] : ["classification"], "phi/unmasked", {
      message: `a phi route needs mask≥redact, but \`mask.mode\` is ${route.mask.mode}`,
      why: "the identifiers that detectors find would still go to the provider.",
      fix: "set `mask: { mode: mask }`, or `block`",
    });
  }
  if (unmet.includes("zero_retention_or_sidecar")) {
    check.error(["classification"], "phi/retained", {
      message: "a phi route needs zero_retention or a sidecar, and has neither",
      why: "the in-process detectors do not look for names or street addresses, and the provider may keep them.",
      fix: screen?.sidecar
        ? "set `screen.mode` to `enforce` or `detect`: a sidecar counts only while the screen is on"
        : "add `zero_retention` to `require` and mark the candidates that keep nothing, or add `screen.sidecar`",
    });
  }

  const isMasked = ({ id }: { id: string }) => route.mask.detectors.includes(id) || route.screen.detectors.includes(id);
  if (isPhi && !resolveDetectors(["safe-harbor@v1"]).every(isMasked)) {
    check.advise(screen?.detectors ? ["screen", "detectors"] : ["classification"], "phi/no-safe-harbor", {
      message: "this phi route does not list `safe-harbor@v1`",
      why: "scrub v1 alone does not look for dates, ZIP codes, health plan numbers and seven more classes.",
      fix: "add `safe-harbor@v1` to `screen.detectors`",
    });
  }
  if (route.candidates.length > 0 && eligibleCandidates(route).length === 0) {
    check.advise(["require", require.indexOf("zero_retention")], "route/no-eligible-candidate", {
      message: "the route requires zero_retention, but no candidate is marked with it",
      why: "it uses no other candidate, so every call will be refused.",
      fix: "add `zero_retention: true` to each candidate whose provider keeps no content under your contract",
    });
  }
  if (capture && !route.capture) {
    check.advise(["capture"], "route/capture-ignored", {
      message: `a ${isPhi ? "phi" : "zero_retention"} route captures nothing`,
      why: "it stores no content, so `bakeoff` will find no captures.",
      fix: "remove `capture`, and give `bakeoff` a file of synthetic cases",
    });
  }
}
