import type { Diagnostic } from "../base/errors.js";
import { valueAt } from "../base/json.js";
import type { RigConfig } from "../base/rig-config.js";
import type { SourceDocument } from "../files/read-document.js";
import { resolveSchemas } from "./check-schema.js";
import { checkProvider, type FileCheck, startCheck, validItems } from "./file-check.js";
import { checkPhi } from "./phi-posture.js";
import { resolvePrompt } from "./resolve-prompt.js";
import { resolveScreen } from "./resolve-screen.js";
import type { Candidate, Policy, Route } from "./route.js";
import type { RouteSource } from "./route-files.js";
import { ROUTE_SCHEMA, type RouteFile } from "./route-schema.js";

/** With an error among the diagnostics, `route` is a best effort: fit to describe, never to run. */
export interface Resolution {
  route: Route;
  check: FileCheck<RouteFile>;
  diagnostics: Diagnostic[];
}

const NO_RETRIES = { network: 0, capacity_shed: 0, timeout: 0, content_invalid: 0, refusal: 0 };
const DEFAULT_RETRIES = { network: 2, capacity_shed: 2 };

/** Keys that load, so that files in the public ModelRig format do, with what happens here instead. */
const WITHOUT_EFFECT = {
  prefer: "candidates are tried in the order written.",
  cache: "no cache directive is sent.",
  repair: "an answer that fails the schema is retried by `policy.retries.content_invalid`, and never repaired.",
  variants: "only the base route is served.",
  "policy.tier": "the provider's default service tier is used.",
  "policy.json": "a schema is sent natively wherever the provider takes one.",
  "policy.retries.cache_invalid": "no cache handle is sent.",
  "screen.on.trusted": "trusted text is not screened for injection.",
};

/** The one way from a route file to a `Route`. It reports every problem that it can find, and throws none. */
export function resolveRoute(document: SourceDocument, source: RouteSource, config: RigConfig): Resolution {
  const check = startCheck<RouteFile>(document, ROUTE_SCHEMA, "route");
  const { route: name = "", version = 1, require = [], classification, capture = false } = check.content;
  const zeroRetention = require.includes("zero_retention");
  const { screen, mask } = resolveScreen(check);
  const route: Route = {
    name,
    version,
    file: document.file,
    ...resolveSchemas(check, source),
    candidates: resolveCandidates(check, config),
    require: {
      schemaConformant: require.includes("schema_conformant"),
      zeroRetention,
      grounded: require.includes("grounded"),
    },
    ...resolvePrompt(check, source, screen),
    policy: resolvePolicy(check.content.policy),
    ...(classification && { classification }),
    mask,
    screen,
    capture: !zeroRetention && classification !== "phi" && capture,
  };
  checkPhi(check, route, config);
  adviseOnIdleKeys(check);
  return { route, check, diagnostics: check.diagnostics };
}

function resolveCandidates(check: FileCheck<RouteFile>, config: RigConfig): Candidate[] {
  const candidates = new Map<string, Candidate>();
  for (const [{ provider, model, zero_retention = false }, index] of validItems(check.content.candidates)) {
    if (provider === undefined) continue;
    checkProvider(check, ["candidates", index, "provider"], "route/unknown-provider", provider, config);
    if (model === undefined) continue;
    const id = `${provider}/${model}`;
    if (candidates.has(id)) {
      check.error(["candidates", index, "model"], "route/duplicate-candidate", {
        message: `\`${id}\` is listed twice`,
        why: "the two entries could disagree on `zero_retention`.",
        fix: "remove one. To try a model again, use `policy.retries`",
      });
    }
    candidates.set(id, { id, zeroRetention: zero_retention });
  }
  return [...candidates.values()];
}

function resolvePolicy({
  timeout_ms = 60_000,
  retries = DEFAULT_RETRIES,
  sampling = {},
}: RouteFile["policy"] = {}): Policy {
  const { max_output_tokens = 4_096, temperature, top_p } = sampling;
  const budgets = Object.entries(retries).filter(([name]) => name in NO_RETRIES);
  return {
    timeoutMs: timeout_ms,
    retries: { ...NO_RETRIES, ...Object.fromEntries(budgets) },
    sampling: {
      maxOutputTokens: max_output_tokens,
      ...(temperature !== undefined && { temperature }),
      ...(top_p !== undefined && { topP: top_p }),
    },
  };
}

function adviseOnIdleKeys(check: FileCheck<RouteFile>): void {
  const advise = (path: (string | number)[], name: string, why: string) =>
    check.advise(path, "route/no-effect", { message: `\`${name}\` has no effect here`, why, fix: "remove it" }, "key");

  for (const [name, why] of Object.entries(WITHOUT_EFFECT)) {
    if (valueAt(check.content, name.split(".")) !== undefined) advise(name.split("."), name, why);
  }
  for (const [name, index] of validItems(check.content.require)) {
    if (name === "trace_visible") advise(["require", index], name, "a model's reasoning is never returned.");
    if (name === "schema_conformant" && check.content.schema === null) {
      advise(["require", index], name, "`schema` is null, so the answer is free text.");
    }
  }
}
