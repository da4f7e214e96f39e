import type { Route } from "./route.js";

/** What a bakeoff tests. `model` is the `provider/model` that would take the first candidate's place. */
export type RouteChange =
  { kind: "spotlight" } | { kind: "x-trust"; variables: string[] } | { kind: "model"; model: string };

/** The route without the change and with it. A flip gives the same pair whether or not the file has made it yet. */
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
      // Only the operator can say that a model keeps nothing, so an undeclared one is taken to keep content.
      const first = route.candidates.find(({ id }) => id === change.model) ?? {
        id: change.model,
        zeroRetention: false,
      };
      const fallbacks = route.candidates.slice(1).filter(({ id }) => id !== change.model);
      return { before: route, after: { ...route, candidates: [first, ...fallbacks] } };
    }
  }
}
