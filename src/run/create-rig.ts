import { resolve } from "node:path";
import { CLOCK, checkOptions, FUNCTION, LIST, OBJECT, type Rule, rule, TEXT } from "../base/check-options.js";
import type { Clock } from "../base/clock.js";
import { cached } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import type { Log } from "../base/log.js";
import type { Env, RigConfig } from "../base/rig-config.js";
import { didYouMean } from "../base/suggest.js";
import { createModels } from "../models/create-models.js";
import type { ModelSource } from "../models/model.js";
import {
  DEFAULT_PROJECT,
  loadEnclosingProject,
  loadProject,
  loadProjectOrWarn,
  type Project,
} from "../project/load-project.js";
import { findRoute } from "../project/load-routes.js";
import { findCandidate, type Route } from "../project/route.js";
import { openStore, type Store } from "../store/store.js";
import { braveSearch } from "./brave-search.js";
import { type Preview, previewRoute } from "./preview-route.js";
import type { RunDeps } from "./route-call.js";
import type { RunInput } from "./run-input.js";
import { type RunResult, runRoute } from "./run-route.js";
import type { SearchProvider } from "./search-provider.js";

export interface RigOptions {
  /** The folder with `rig.yaml` and `routes/`. Default: `./modelrig`. */
  project?: string;
  /** Resolved routes, such as a bundle's. With these, no route file is read. */
  routes?: readonly Route[];
  /** Stands in for `rig.yaml`. */
  config?: RigConfig;
  models?: ModelSource;
  search?: SearchProvider;
  /** `false` stores no receipts, as on a read-only disk. A store that you pass is yours to close. */
  store?: Store | false;
  /** Where the store goes. Default: `.modelrig`, beside the project folder. */
  stateDir?: string;
  env?: Env;
  clock?: Clock;
  log?: Log;
}

export interface RigRunOptions extends RunInput {
  /** `provider/model`, in place of the route's candidates. */
  candidate?: string;
}

export interface Rig {
  /** `route` is a name or a file. `Output` is your own statement of the schema's type. */
  run<Output = unknown>(route: string, options?: RigRunOptions): Promise<RunResult<Output>>;
  /** What `run` would send, with no model or search call. */
  preview(route: string, options?: RigRunOptions): Promise<Preview>;
  /** Waits for the runs in flight, then closes the store. A later run opens it again. */
  close(): Promise<void>;
}

const RULES = {
  project: TEXT,
  routes: LIST,
  config: OBJECT,
  models: FUNCTION,
  search: FUNCTION,
  store: rule("a store, or false", (value) => value === false || isRecord(value)),
  stateDir: TEXT,
  env: OBJECT,
  clock: CLOCK,
  log: FUNCTION,
} satisfies Record<keyof RigOptions, Rule>;

const NO_PROJECT: Project = { dir: DEFAULT_PROJECT, config: {}, stateDir: ".modelrig" };

/** Reads `rig.yaml` now, and each route at its first use. */
export function createRig(options: RigOptions = {}): Rig {
  checkOptions("createRig", options, RULES);
  const { routes, env, clock, log } = options;
  // A bundle's routes and configuration must not depend on the folder that they are served from.
  const isWhole = routes && options.config && !options.project;
  const loaded = isWhole ? NO_PROJECT : (options.config ? loadProject : loadProjectOrWarn)(options.project);
  const config = options.config ?? loaded.config;
  const stateDir = resolve(options.stateDir ?? loaded.stateDir);
  const depsOf = ({ providers, search, actions }: RigConfig): RunDeps => ({
    models: options.models ?? createModels({ providers, env }),
    providers,
    actions,
    search: options.search ?? (search && braveSearch(search, env)),
    clock,
    log,
  });
  const ownDeps = depsOf(config);
  const known = new Map(routes?.map((route) => [route.name, { route, deps: ownDeps }]));
  const running = new Set<Promise<unknown>>();
  let ownStore: Promise<Store> | undefined;

  function load(name: string) {
    if (routes) {
      throw new ModelrigError("route/not-found", `No route \`${name}\`: ${didYouMean(name, [...known.keys()])}`);
    }
    const home = loadEnclosingProject(name)?.config;
    if (!home) return { route: findRoute({ ...loaded, config }, name), deps: ownDeps };
    // A file's own project may point `openai` at a private endpoint, which only a project that is named overrides.
    const isNamed = options.project !== undefined || options.config !== undefined;
    const own = isNamed ? { ...home, ...config, providers: { ...home.providers, ...config.providers } } : home;
    return { route: findRoute({ ...loaded, config: own }, name), deps: depsOf(own) };
  }

  function open(name: string, candidate?: string): { route: Route; deps: RunDeps } {
    const { route, deps } = cached(known, name, load);
    if (candidate === undefined) return { route, deps };
    return { route: { ...route, candidates: [findCandidate(route.candidates, candidate)] }, deps };
  }

  async function storeFor(): Promise<Store | undefined> {
    if (options.store !== undefined) return options.store || undefined;
    ownStore ??= openStore(stateDir, config.retention).catch((error: unknown) => {
      ownStore = undefined;
      throw error;
    });
    return ownStore;
  }

  async function run(name: string, { candidate, ...given }: RigRunOptions): Promise<RunResult> {
    const { route, deps } = open(name, candidate);
    // The store comes first, so that nothing is spent on a run that could have no receipt.
    const store = await storeFor();
    store?.catchUp();
    return runRoute(route, given, { ...deps, store });
  }

  return {
    run<Output>(name: string, given: RigRunOptions = {}) {
      const result = run(name, given).finally(() => running.delete(result));
      running.add(result);
      return result as Promise<RunResult<Output>>;
    },
    async preview(name, { candidate, ...given } = {}) {
      const { route, deps } = open(name, candidate);
      return previewRoute(route, given, deps);
    },
    async close() {
      const closing = ownStore;
      ownStore = undefined;
      await Promise.allSettled(running);
      (await closing?.catch(() => undefined))?.close();
    },
  };
}
