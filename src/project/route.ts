import type { JsonSchema } from "../base/json.js";
import type { Classification } from "../base/rig-config.js";
import type { MaskPolicy, ScreenPolicy, Tier } from "../base/screen-policy.js";
import type { ToolSpec } from "../models/model.js";
import type { Template } from "./template.js";

/** A route file with its prompt and schema read and every default applied. Plain data. */
export interface Route {
  name: string;
  version: number;
  file: string;
  /** `null` is free text. */
  schema: JsonSchema | null;
  /** As declared. Dispatch to `eligibleCandidates(route)` only. */
  candidates: Candidate[];
  require: { schemaConformant: boolean; zeroRetention: boolean; grounded: boolean };
  prompt: { system: Template; variables: Variable[] };
  policy: Policy;
  grounding?: Grounding;
  classification?: Classification;
  mask: MaskPolicy;
  screen: ScreenPolicy;
  tools: ToolSpec[];
  /** Always false on a phi or zero-retention route, which stores no content. `answers` keeps those too. */
  capture: boolean | "answers";
}

export interface Candidate {
  /** `provider/model`. */
  id: string;
  zeroRetention: boolean;
}

export interface Variable {
  name: string;
  /** `untrusted` comes from `x-trust`. `screen.sources.variable` may tighten it further. */
  tier: Exclude<Tier, "trusted">;
}

/** `capacity_shed` is a 429 or an overloaded server; `content_invalid` is an answer that fails the schema. */
export const RETRY_CLASSES = ["network", "capacity_shed", "timeout", "content_invalid", "refusal"] as const;
export type RetryClass = (typeof RETRY_CLASSES)[number];

export interface Policy {
  /** For each attempt. */
  timeoutMs: number;
  /** Further attempts on one candidate. Each class has its own budget. */
  retries: Record<RetryClass, number>;
  sampling: { maxOutputTokens: number; temperature?: number; topP?: number };
}

export interface Grounding {
  /** Absent when the caller always supplies the search results. */
  query?: Template;
  assembly: "legacy" | "spotlight";
}

/** The candidates that may serve the route, in order. May be empty: then nothing may be sent. */
export function eligibleCandidates(route: Pick<Route, "candidates" | "require">): Candidate[] {
  return route.candidates.filter(({ zeroRetention }) => zeroRetention || !route.require.zeroRetention);
}

/** Only the operator can say that a model keeps nothing, so one that isn't declared is taken to keep content. */
export function findCandidate(declared: readonly Candidate[], id: string): Candidate {
  return declared.find((candidate) => candidate.id === id) ?? { id, zeroRetention: false };
}

/** False for a phi or zero-retention route, whose inputs and answers are never kept. */
export function storesContent({ classification, require }: Pick<Route, "classification" | "require">): boolean {
  return classification !== "phi" && !require.zeroRetention;
}

/** What a bakeoff tests. `model` is the `provider/model` that would take the first candidate's place. */
export type RouteChange =
  { kind: "spotlight" } | { kind: "x-trust"; variables: string[] } | { kind: "model"; model: string };

/** The route without the change and with it. The pair is the same whether or not the file already has the change. */
export function beforeAndAfter(route: Route, change: RouteChange): { before: Route; after: Route } {
  switch (change.kind) {
    case "spotlight": {
      const assembled = (assembly: "legacy" | "spotlight") => ({
        ...route,
        grounding: { ...route.grounding, assembly },
      });
      return { before: assembled("legacy"), after: assembled("spotlight") };
    }
    case "x-trust": {
      const trusted = (tier: "semi" | "untrusted") => {
        const variables = route.prompt.variables.map((each) =>
          change.variables.includes(each.name) ? { ...each, tier } : each,
        );
        return { ...route, prompt: { ...route.prompt, variables } };
      };
      return { before: trusted("semi"), after: trusted("untrusted") };
    }
    case "model": {
      const first = findCandidate(route.candidates, change.model);
      const fallbacks = route.candidates.slice(1).filter(({ id }) => id !== change.model);
      return { before: route, after: { ...route, candidates: [first, ...fallbacks] } };
    }
  }
}
