import type { Route } from "./route.js";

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
