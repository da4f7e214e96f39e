import { type Clock, systemClock } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import { type Log, stderrLog } from "../base/log.js";
import type { ActionsConfig, ProviderConfig } from "../base/rig-config.js";
import { NO_USAGE } from "../base/usage.js";
import type { ModelSource } from "../models/model.js";
import { phiPosture } from "../project/phi-posture.js";
import type { Route } from "../project/route.js";
import { Screening, ScreenStop } from "../screen/screening.js";
import type { RunMeta } from "../store/inference.js";
import type { Store } from "../store/store.js";
import { requestBuilder } from "./build-request.js";
import { serversFor } from "./candidates.js";
import type { DispatchContext, Ledger } from "./dispatch.js";
import { assemblyOf, type Prepared, type PrepareOptions, prepare } from "./prepare.js";
import { Failure, RouteError } from "./route-error.js";
import { type RunInput, type RunTexts, readRunInput } from "./run-input.js";
import type { SearchProvider } from "./search-provider.js";

export interface RunDeps {
  models: ModelSource;
  /** rig.yaml's `providers`, whose profiles decide `{{#if capability.X}}`. */
  providers?: Record<string, ProviderConfig>;
  /** rig.yaml's `actions`, whose mode also governs images in an answer. */
  actions?: ActionsConfig;
  search?: SearchProvider;
  /** Without one, nothing is written. */
  store?: Pick<Store, "record">;
  clock?: Clock;
  log?: Log;
}

/** The part of a route call that a real run and a dry run share: everything up to the model. */
export class RouteCall implements DispatchContext {
  readonly route: Route;
  readonly clock: Clock;
  readonly log: Log;
  readonly signal: AbortSignal | undefined;
  readonly screening: Screening;
  readonly ledger: Ledger = { attempts: [], usage: NO_USAGE, replayed: false, truncated: false };
  readonly startedAt: number;
  prepared: Prepared | undefined;
  readonly #texts: RunTexts;
  readonly #deps: RunDeps;

  /** Throws a `ModelrigError` for input that the route cannot take. Such a call is no run, and has no receipt. */
  constructor(route: Route, given: RunInput, deps: RunDeps) {
    const { clock = systemClock, log = stderrLog } = deps;
    this.route = route;
    this.clock = clock;
    this.log = (entry) => log({ ...entry, route: route.name });
    this.signal = given.signal;
    this.startedAt = clock.now();
    this.#deps = deps;
    this.#texts = readRunInput(route, given);
    if (!this.#texts.search && !route.grounding?.query && (route.grounding || route.require.grounded)) {
      throw noSearch(route, "add a `grounding.query` to it");
    }
    const rules = { screen: route.screen, mask: route.mask, restsOnSidecar: phiPosture(route).restsOnSidecar };
    this.screening = new Screening(rules, this, given.known);
  }

  /** Checks the phi gate, screens and masks, and grounds. Returns who may serve, and how to ask each. */
  async open(search: PrepareOptions["search"]) {
    const { route, screening } = this;
    this.signal?.throwIfAborted();
    const servers = serversFor(route, this.#deps.models, this.#deps.providers);
    const capabilitySets = servers.map(({ capabilities }) => capabilities);
    const prepared = await prepare(route, this.#texts, { screening, capabilitySets, search });
    this.prepared = prepared;
    return { servers, prepared, build: requestBuilder(route, prepared, screening.canary) };
  }

  meta(citationsDropped = 0): RunMeta {
    const { attempts, usage, replayed, truncated } = this.ledger;
    const sources = this.prepared?.sources;
    return {
      screen: this.screening.receipt(citationsDropped),
      grounding: sources
        ? { assembly: assemblyOf(this.route), sources: sources.length, citations_dropped: citationsDropped }
        : null,
      model: attempts.at(-1)?.model ?? null,
      attempts,
      usage,
      latency_ms: replayed ? null : Math.round((this.clock.now() - this.startedAt) * 100) / 100,
      truncated,
    };
  }

  /** The run's own failures as a `RouteError`. An abort, or an error from the caller's own code, stays as it is. */
  explain(error: unknown): unknown {
    if (error instanceof ScreenStop) return new RouteError(new Failure(error.kind, error.message), this.meta());
    return error instanceof Failure ? new RouteError(error, this.meta()) : error;
  }
}

export function noSearch({ name }: Route, otherwise: string): ModelrigError {
  const message = `${name} is grounded, and has no search results. Pass them (\`search\`, or --search), or ${otherwise}.`;
  return new ModelrigError("route/no-search", message);
}
