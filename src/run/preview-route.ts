import type { Model, ModelRequest } from "../models/model.js";
import type { Route } from "../project/route.js";
import type { Prompt } from "../screen/assemble.js";
import type { RunMeta } from "../store/inference.js";
import { RouteCall, type RunDeps } from "./route-call.js";
import type { RunInput } from "./run-input.js";

/** What a call would send to its first candidate. */
export interface Preview {
  model: string;
  delivery: Model["untrustedBlock"];
  /** The masked query, when the call would search. Its results are missing from the request. */
  search_query: string | null;
  request: ModelRequest;
  /** The request's text again, by tier. */
  prompt: Prompt;
  meta: RunMeta;
}

/** Screens, masks and assembles as `runRoute` does. It calls only the route's sidecar, and stores nothing. */
export async function previewRoute(route: Route, given: RunInput, deps: RunDeps): Promise<Preview> {
  const call = new RouteCall(route, given, deps);
  let searchQuery: string | null = null;
  try {
    const { servers, build } = await call.open(async (query) => {
      searchQuery = query;
      return [];
    });
    const [server] = servers;
    const { id, untrustedBlock } = server.model;
    return { model: id, delivery: untrustedBlock, search_query: searchQuery, ...build(server), meta: call.meta() };
  } catch (error) {
    throw call.explain(error);
  }
}
