/** From most to least trusted. */
export const TIERS = ["trusted", "semi", "untrusted"] as const;
export type Tier = (typeof TIERS)[number];

export const DEFAULT_TIERS = {
  template: "trusted",
  variable: "semi",
  search: "untrusted",
  tool_result: "untrusted",
  proxy_user: "untrusted",
} as const satisfies Record<string, Tier>;
export type Source = keyof typeof DEFAULT_TIERS;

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
  /** Catalog ids with packs opened, whatever the screen's mode. Empty when `off`. */
  detectors: string[];
  /** The answer and its tool calls get the real values back. Absent when they don't, which keeps older policies' hashes. */
  restore?: true;
}

export type RiskBucket = "none" | "low" | "medium" | "high";

export interface FindingCount {
  detector: string;
  type: string;
  source: Source;
  count: number;
}

/** What screening found and did in one run. Ids, enums and counts: no field holds a value, a span or a score. */
export interface ScreenReceipt {
  policy_hash: string;
  /** `off` on a route that only masks. */
  mode: ScreenMode;
  mask: MaskMode;
  detectors: { id: string; version: string }[];
  findings: FindingCount[];
  /** What became of the identifiers that were found. `sent` is under `mask.mode: detect` or `off`. Absent from the receipts of 0.1.0. */
  identifiers?: "none" | "masked" | "sent" | "blocked";
  /** Of injection findings alone. */
  risk_bucket: RiskBucket;
  /** The strictest action taken on a suspected injection, or `block` when an identifier stopped the run. */
  action: Action | "none";
  /** The strictest action that `enforce` takes on these findings. Under `detect`, `action` stops at `flag`. */
  enforce_action: Action | "none";
  withheld_segments: number;
  quarantined_tool_calls: number;
  canary_leaked: boolean;
  citations_dropped: number;
  degraded: boolean;
  /** The detectors that were missing or failed. */
  degraded_detectors: string[];
}
