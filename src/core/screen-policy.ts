import type { Source, Tier } from "./provenance.js";

export const SCREEN_MODES = ["off", "detect", "enforce"] as const;
export type ScreenMode = (typeof SCREEN_MODES)[number];

/** From mildest to strictest. */
export const ACTIONS = ["flag", "quarantine", "withhold", "block"] as const;
export type Action = (typeof ACTIONS)[number];

/** From mildest to strictest. A route file may spell `mask` as `redact`. */
export const MASK_MODES = ["off", "detect", "mask", "block"] as const;
export type MaskMode = (typeof MASK_MODES)[number];

/** A route's `screen:` block with its defaults applied. Equal policies are equal values, so it can be hashed. */
export interface ScreenPolicy {
  mode: ScreenMode;
  /** Every source's tier: the default, or a tighter one. */
  sources: Record<Source, Tier>;
  /** Catalog ids with packs opened, `patterns@v1` always among them. Empty when the mode is `off`. */
  detectors: string[];
  /** Ids of pattern rules to skip. */
  except: string[];
  /** Trusted text is not screened for injection, so it has no action. */
  on: Record<Exclude<Tier, "trusted">, Action>;
  threshold: number;
  /** Checks of the model's answer. The citation allowlist is always on, so it has no switch. */
  output: { canary: boolean; stripUnicodeTags: boolean };
  /** Absent when the mode is `off`. */
  sidecar?: { digest: string; endpoint: string; timeoutMs: number };
}

export interface MaskPolicy {
  mode: MaskMode;
  /** Scrub v1 and every PII detector that `screen.detectors` lists, whatever the screen's mode. Empty when `off`. */
  detectors: string[];
}
