import { systemClock } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import type { Route } from "../project/route.js";
import { previewRoute } from "../run/preview-route.js";
import type { RunDeps } from "../run/route-call.js";
import { Failure, RouteError } from "../run/route-error.js";
import type { SearchResult } from "../run/run-input.js";
import { type SearchProvider, searchWithin } from "../run/search-provider.js";
import type { BakeoffCase } from "./bakeoff-case.js";

export type Found = SearchResult[] | "blocked" | "failed";

export function lacksSearch(route: Route, { given }: BakeoffCase): boolean {
  return !given.search && (route.grounding !== undefined || route.require.grounded);
}

/** Searches once for a case, with the route's own screened and masked query. Both arms and all repeats get those results. */
export function searchOnce(route: Route, provider: SearchProvider) {
  const searches = new Map<BakeoffCase, Promise<Found>>();

  async function search({ given }: BakeoffCase, deps: RunDeps, signal: AbortSignal): Promise<Found> {
    try {
      const { search_query } = await previewRoute(route, { ...given, signal }, deps);
      return await searchWithin(provider, search_query ?? "", { policy: route.policy, clock: systemClock, signal });
    } catch (error) {
      if (!(error instanceof Failure || error instanceof RouteError)) throw error;
      if (error.kind === "misconfigured") throw new ModelrigError(error.code ?? "search/failed", error.message);
      return error.kind === "blocked" ? "blocked" : "failed";
    }
  }

  return (each: BakeoffCase, deps: RunDeps, signal: AbortSignal): Promise<Found> => {
    const found = searches.get(each) ?? search(each, deps, signal);
    searches.set(each, found);
    return found;
  };
}
