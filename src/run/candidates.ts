import type { ProviderConfig } from "../base/rig-config.js";
import type { Model, ModelSource } from "../models/model.js";
import { isProfileName, PROFILES, type Profile, providerOf } from "../models/providers.js";
import { phiPosture } from "../project/phi-posture.js";
import { type Candidate, eligibleCandidates, type Route } from "../project/route.js";
import type { Capability } from "../project/template.js";
import { Failure } from "./route-error.js";

export interface Server {
  model: Model;
  capabilities: Capability[];
}

const UNMET = {
  mask: "`mask.mode: mask` or `block`",
  zero_retention_or_sidecar: "`require: [zero_retention]` or a sidecar",
};

/** The models that may see this route's content, in order. The loader checks the same, but a route can be built in code. */
export function serversFor(
  route: Route,
  models: ModelSource,
  providers: Record<string, ProviderConfig> = {},
): [Server, ...Server[]] {
  const lacks = phiPosture(route).unmet.map((unmet) => UNMET[unmet]);
  if (lacks.length > 0) {
    throw new Failure(
      "invariant_violation",
      `${route.name} is a phi route without ${lacks.join(", and ")}. Nothing was sent.`,
    );
  }
  const [first, ...others] = eligibleCandidates(route).map((candidate) => ({
    model: models(candidate.id),
    capabilities: capabilitiesOf(candidate, providers),
  }));
  if (!first) {
    const remedy = route.require.zeroRetention ? "that the route marks `zero_retention: true`" : "to call";
    throw new Failure("invariant_violation", `${route.name} has no candidate ${remedy}. Nothing was sent.`);
  }
  return [first, ...others];
}

/** Only what our adapters use: a template that asks about anything else gets "no". */
function capabilitiesOf({ id, zeroRetention }: Candidate, providers: Record<string, ProviderConfig>): Capability[] {
  const provider = providerOf(id);
  const name = providers[provider]?.profile ?? provider;
  const { structuredOutput }: Profile = PROFILES[isProfileName(name) ? name : "openai-compatible"];
  const capabilities: Capability[] = zeroRetention ? ["zero_retention"] : [];
  if (structuredOutput === "strict" || structuredOutput === "json_schema") capabilities.push("structured_native");
  if (structuredOutput !== "prompt") capabilities.push("json_mode");
  return capabilities;
}
