import type { Log } from "../base/log.js";
import type { RigConfig } from "../base/rig-config.js";
import type { Guards } from "../guard/build-guards.js";
import type { Route } from "../project/route.js";
import type { Rig } from "../run/create-rig.js";
import type { Store } from "../store/store.js";

/** What the server serves. */
export interface Gateway {
  routes: readonly Route[];
  rig: Rig;
  guards: Guards;
  /** What the guards were built from, for the probe. */
  config: RigConfig;
  store: Store;
  log: Log;
}
