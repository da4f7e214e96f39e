import { NO_USAGE } from "../../src/base/usage.js";

const RECEIPT = {
  policy_hash: "aaa",
  mode: "enforce",
  mask: "off",
  detectors: [{ id: "patterns@v1", version: "v1" }],
  findings: [],
  risk_bucket: "none",
  action: "none",
  enforce_action: "none",
  withheld_segments: 0,
  quarantined_tool_calls: 0,
  canary_leaked: false,
  citations_dropped: 0,
  degraded: false,
  degraded_detectors: [],
};

export const FINDING = { detector: "patterns@v1", type: "injection:override", source: "search", count: 1 };

/** `screen` holds changes to a clean receipt, or is `null` for an unscreened run. */
export function inference({ screen = {}, ...fields } = {}) {
  const meta = { screen: screen && { ...RECEIPT, ...screen }, grounding: null, attempts: [], usage: NO_USAGE };
  return { at: 0, run_id: null, route: "demo", route_version: 1, outcome: "ok", meta, ...fields };
}
