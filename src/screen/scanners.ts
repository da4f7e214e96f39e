import { cached } from "../base/collections.js";
import type { MaskPolicy, ScreenPolicy } from "../base/screen-policy.js";
import { resolveDetectors } from "../detect/catalog.js";
import { detect } from "../detect/detect.js";
import type { Finding } from "../detect/detector.js";
import { createSidecar, type Sidecar, type SidecarConfig } from "../detect/sidecar.js";
import type { Segment } from "./assemble.js";

export interface ScreenRules {
  screen: ScreenPolicy;
  mask: MaskPolicy;
  /** A phi route that only its sidecar lets through. */
  restsOnSidecar: boolean;
}

export type Origin = Pick<Segment, "source" | "tier">;

/** A detector with its row of the fail-closed matrix. */
export interface Scanner {
  id: string;
  version: string;
  kind: "patterns" | "classifier" | "pii" | "sidecar";
  /** Whether its failure stops the run. Otherwise the run goes on, degraded. */
  required: boolean;
  scan(text: string, origin: Origin, signal?: AbortSignal): Promise<Finding[]>;
}

/** Scans with every working scanner of these kinds. */
export type Scan = (kinds: readonly Scanner["kind"][], text: string, origin: Origin) => Promise<Finding[]>;

/** A route's runs share one adapter, which limits how many requests its sidecar gets at once. */
const sidecars = new WeakMap<SidecarConfig, Sidecar>();

export function scannersFor({ screen, mask, restsOnSidecar }: ScreenRules): Scanner[] {
  const isOn = screen.mode !== "off";
  const enforces = screen.mode === "enforce";
  // Going on without a detector that masking relies on would send what it should have masked.
  const guardsIdentifiers = mask.mode === "mask" || mask.mode === "block";
  const ids = [...(isOn ? screen.detectors : []), ...(mask.mode === "off" ? [] : mask.detectors)];

  const scanners = resolveDetectors(ids).map(({ id, version, kind, classifier }): Scanner => {
    return {
      id,
      version: version ?? id.slice(id.lastIndexOf("@") + 1),
      kind: kind === "pii" ? "pii" : classifier ? "classifier" : "patterns",
      required: !classifier && (enforces || (kind === "pii" && guardsIdentifiers)),
      scan: (text, origin) => detect(text, { detectors: [id], source: readAs(origin), except: screen.except }),
    };
  });
  if (!isOn || !screen.sidecar) return scanners;

  const sidecar = cached(sidecars, screen.sidecar, createSidecar);
  const remote: Scanner = {
    id: sidecar.id,
    version: screen.sidecar.digest,
    kind: "sidecar",
    required: enforces || restsOnSidecar,
    scan: async (text, { source, tier }, signal) =>
      (await sidecar.scan(text, { source, tier, signal })).map((span) => ({ ...span, detector: sidecar.id })),
  };
  return [...scanners, remote];
}

/** One call for scanners of the catalog, so that those which share a pass read the text once. */
export function scanTogether(scanners: readonly Scanner[], text: string, origin: Origin): Promise<Finding[]> {
  return detect(text, { detectors: scanners.map(({ id }) => id), source: readAs(origin) });
}

/** An untrusted variable is a document, not the caller's own words, so a request to the assistant has no place in it. */
function readAs({ source, tier }: Origin): Origin["source"] {
  return source === "variable" && tier === "untrusted" ? "tool_result" : source;
}
