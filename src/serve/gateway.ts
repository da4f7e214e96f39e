import type { Log } from "../core/log.js";
import type { Guards } from "../guard/build-guards.js";
import type { Route } from "../route/route.js";
import type { Rig } from "../run/create-rig.js";
import type { Store } from "../store/store.js";

/** What the server serves. */
export interface Gateway {
  routes: readonly Route[];
  rig: Rig;
  guards: Guards;
  store: Store;
  log: Log;
}
