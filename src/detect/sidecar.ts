import { notBuilt } from "../core/not-built.js";
import type { Source, Tier } from "../core/provenance.js";
import type { Span } from "./detector.js";

export interface SidecarConfig {
  digest: string;
  endpoint: string;
  timeoutMs: number;
}

export interface Sidecar {
  /** `sidecar:<digest>`. */
  id: string;
  /** Spans in UTF-16 offsets. Rejects with a content-free `ModelrigError` when the sidecar is down, slow or malformed. */
  scan(text: string, context: { source: Source; tier: Tier; signal?: AbortSignal }): Promise<Span[]>;
}

export function createSidecar(config: SidecarConfig): Sidecar {
  return notBuilt(config);
}
