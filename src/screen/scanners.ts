import type { MaskPolicy, ScreenPolicy } from "../base/screen-policy.js";
import { resolveDetectors } from "../detect/catalog.js";
import { detect } from "../detect/detect.js";
import type { Finding, Span } from "../detect/detector.js";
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

  const scanners = resolveDetectors(ids).map(({ id, kind, classifier }): Scanner => {
    return {
      id,
      version: id.slice(id.lastIndexOf("@") + 1),
      kind: kind === "pii" ? "pii" : classifier ? "classifier" : "patterns",
      required: !classifier && (enforces || (kind === "pii" && guardsIdentifiers)),
      scan: (text, origin) => detect(text, { detectors: [id], source: readAs(origin), except: screen.except }),
    };
  });
  if (!isOn || !screen.sidecar) return scanners;

  const sidecar = sidecars.get(screen.sidecar) ?? createSidecar(screen.sidecar);
  sidecars.set(screen.sidecar, sidecar);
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

/** An untrusted variable is a document, not the caller's own words, so a request to the assistant has no place in it. */
function readAs({ source, tier }: Origin): Origin["source"] {
  return source === "variable" && tier === "untrusted" ? "tool_result" : source;
}

export interface Joined<Piece> {
  text: string;
  /** The pieces that a span of `text` overlaps, each with its own part of the span. */
  locate<Found extends Span>(span: Found): [Piece, Found][];
}

/** Texts side by side, as a model will read them. Plain strings are context: no span is ever located in them. */
export function joinPieces<Piece extends { text: string }>(parts: readonly (string | Piece)[]): Joined<Piece> {
  const placed: { piece: Piece; start: number; end: number }[] = [];
  let text = "";
  for (const part of parts) {
    const start = text.length;
    text += typeof part === "string" ? part : part.text;
    if (typeof part !== "string" && part.text) placed.push({ piece: part, start, end: text.length });
  }
  return {
    text,
    locate: (span) =>
      placed
        .filter(({ start, end }) => start < span.end && span.start < end)
        .map(({ piece, start, end }) => [
          piece,
          { ...span, start: Math.max(span.start, start) - start, end: Math.min(span.end, end) - start },
        ]),
  };
}
