import { valueAt } from "../base/json.js";
import { holdsIdentifiers, type RigConfig } from "../base/rig-config.js";
import { PHI_PACK, resolveDetectors } from "../detect/catalog.js";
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
export function checkPhi(check: FileCheck<RouteFile>, route: Route, config: RigConfig): void {
  const { mask, screen, require = [], capture } = check.content;
  const { unmet } = phiPosture(route);
  const isPhi = route.classification === "phi";

  if (config.classification === "phi" && valueAt(check.document.value, ["classification"]) === undefined) {
    check.error(["route"], "phi/unclassified", {
      message: "rig.yaml says that this project holds PHI, and this route has no `classification`",
      why: "a route that loses that line would otherwise send identifiers, and nothing would say so.",
      fix: "add `classification: phi`; or `public`, `internal`, `confidential` or `pii` if it never sees patient data",
    });
  }
  if (route.classification === "pii" && !phiPosture(route).masked) {
    check.advise(["mask", "mode"], "pii/unmasked", {
      message: `this pii route does not mask, as \`mask.mode\` is ${route.mask.mode}`,
      why: "identifiers go to the provider, and into any captures.",
      fix: "remove `mode`, or set it to `mask` or `block`",
    });
  }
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
      why: "detectors miss some identifiers, and the provider may keep those.",
      fix: screen?.sidecar
        ? "set `screen.mode` to `enforce` or `detect`: a sidecar counts only while the screen is on"
        : "add `zero_retention` to `require` and mark the candidates that keep nothing, or add `screen.sidecar`",
    });
  }

  const leftOut = resolveDetectors([PHI_PACK]).filter(({ id }) => !route.mask.detectors.includes(id));
  if (holdsIdentifiers(route.classification) && mask?.detectors && route.mask.mode !== "off" && leftOut.length > 0) {
    check.advise(["mask", "detectors"], "phi/partly-masked", {
      message: `this ${route.classification} route leaves out ${leftOut.map(({ id }) => id).join(", ")}`,
      why: "what those would find goes to the provider, unless a sidecar finds it.",
      fix: "remove `mask.detectors`, to mask with `phi@v1`",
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
