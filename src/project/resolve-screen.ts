import { valueAt } from "../base/json.js";
import { holdsIdentifiers } from "../base/rig-config.js";
import type { MaskPolicy, ScreenPolicy } from "../base/screen-policy.js";
import { DEFAULT_TIERS, type Source, TIERS, type Tier } from "../base/screen-policy.js";
import { didYouMean } from "../base/suggest.js";
import { DETECTOR_IDS, PHI_PACK, resolveDetectors } from "../detect/catalog.js";
import { DEFAULT_THRESHOLD } from "../detect/detector.js";
import { checkMaskDetectors, checkRules, checkUrl, type FileCheck, validItems } from "./file-check.js";
import type { Route } from "./route.js";
import type { RouteFile } from "./route-schema.js";

const WHO_WRITES: Partial<Record<Source, string>> = {
  variable: "callers supply variables",
  search: "outsiders write search results",
  tool_result: "outsiders write what tools return",
  proxy_user: "anyone can write a user's message",
};

/** The screen, and the mask, which also uses the PII detectors that the screen lists. */
export function resolveScreen(check: FileCheck<RouteFile>): Pick<Route, "screen" | "mask"> {
  const { screen = {} } = check.content;
  const { mode = "off", on, output, sidecar } = screen;
  const listed = listedDetectors(check);
  checkRules(check, ["screen", "except"], "screen/unknown-rule", screen.except);
  checkUrl(check, ["screen", "sidecar", "endpoint"], "screen/bad-endpoint", sidecar?.endpoint);

  if (check.content.screen && valueAt(check.document.value, ["screen", "mode"]) === undefined) {
    check.advise(
      ["screen"],
      "screen/off",
      {
        message: "this `screen` has no `mode`, so it is off",
        why: "nothing is screened, although the block looks like a policy.",
        fix: "add `mode: enforce` or `mode: detect`; or `mode: off` if that is meant",
      },
      "key",
    );
  }

  if (output?.canary && mode === "detect") {
    check.advise(["screen", "output", "canary"], "screen/canary-ignored", {
      message: "`detect` plants no canary",
      why: "it never changes the request, so its receipts will show no leak even when the prompt leaks.",
      fix: "set `mode: enforce`, or remove `canary`",
    });
  }

  const policy: ScreenPolicy = {
    mode,
    sources: resolveSources(check),
    detectors: mode === "off" ? [] : resolveDetectors(["patterns@v1", ...listed]).map(({ id }) => id),
    except: [...new Set(validItems(screen.except).map(([id]) => id))].sort(),
    on: { untrusted: on?.untrusted ?? "quarantine", semi: on?.semi ?? "flag" },
    threshold: screen.threshold ?? DEFAULT_THRESHOLD,
    output: { canary: output?.canary ?? false, stripUnicodeTags: output?.strip_unicode_tags ?? true },
  };
  if (sidecar && mode !== "off") {
    const { digest = "", endpoint = "", timeout_ms: timeoutMs = 2_000 } = sidecar;
    policy.sidecar = { digest, endpoint, timeoutMs };
  }
  return { screen: policy, mask: resolveMask(check, listed) };
}

function resolveMask(check: FileCheck<RouteFile>, listed: readonly string[]): MaskPolicy {
  const { mask, classification } = check.content;
  // A phi route must say how it masks, so that its gate is something that its author wrote down.
  const { mode: written = mask || classification === "pii" ? "mask" : "off", restore } = mask ?? {};
  const mode = written === "redact" ? "mask" : written;
  const chosen = checkMaskDetectors(check, "mask/unknown-detector", mask?.detectors);
  const base = chosen.length > 0 ? chosen : [holdsIdentifiers(classification) ? PHI_PACK : "scrub@v1"];
  const entries = mode === "off" ? [] : resolveDetectors([...base, ...listed]).filter(({ kind }) => kind === "pii");
  if (restore && mode !== "mask") {
    check.advise(["mask", "restore"], "mask/restore-ignored", {
      message: `\`mask.mode: ${mode}\` replaces nothing, so there is nothing to restore`,
      why: "only `mask` puts placeholders in the request.",
      fix: "set `mode: mask`, or remove `restore`",
    });
  }
  return { mode, detectors: entries.map(({ id }) => id), ...(restore && mode === "mask" && { restore }) };
}

function listedDetectors(check: FileCheck<RouteFile>): string[] {
  const { detectors, sidecar } = check.content.screen ?? {};
  const known = new Set<string>();
  for (const [id, index] of validItems(detectors)) {
    const path = ["screen", "detectors", index];
    if (DETECTOR_IDS.includes(id)) {
      known.add(id);
    } else if (id.split(":", 1)[0] !== "sidecar") {
      check.error(path, "screen/unknown-detector", {
        message: `unknown detector \`${id}\``,
        why: "the route would run without the check that you meant it to have.",
        fix: didYouMean(id, DETECTOR_IDS),
      });
    } else if (!sidecar || (id !== "sidecar" && id !== `sidecar:${sidecar.digest}`)) {
      check.error(path, "screen/unknown-sidecar", {
        message: `\`${id}\` matches no \`screen.sidecar\` block`,
        why: "without that block there is no endpoint to call.",
        fix: "add `sidecar: { digest, endpoint }` with this digest. The block alone turns the sidecar on",
      });
    }
  }
  return [...known];
}

function resolveSources(check: FileCheck<RouteFile>): Record<Source, Tier> {
  const sources: Record<Source, Tier> = { ...DEFAULT_TIERS };
  for (const [source, tier] of Object.entries(check.content.screen?.sources ?? {}) as [Source, Tier][]) {
    if (TIERS.indexOf(tier) >= TIERS.indexOf(DEFAULT_TIERS[source])) {
      sources[source] = tier;
      continue;
    }
    const risk = tier === "trusted" ? "trusted text is never screened" : "semi text may enter the system prompt";
    check.error(["screen", "sources", source], "screen/loosened-tier", {
      message: `\`${source}\` cannot move from ${DEFAULT_TIERS[source]} to ${tier}`,
      why: `${WHO_WRITES[source]}, and ${risk}.`,
      fix: `remove this entry. For fewer stops, set \`on: { ${DEFAULT_TIERS[source]}: flag }\``,
    });
  }
  return sources;
}
