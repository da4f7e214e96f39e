import { once } from "node:events";
import { dirname, join } from "node:path";
import { ModelrigError } from "../base/errors.js";
import { stderrLog } from "../base/log.js";
import { buildGuards } from "../guard/build-guards.js";
import { loadBundle } from "../project/bundle.js";
import { loadProject } from "../project/load-project.js";
import { loadRoutes } from "../project/load-routes.js";
import { createRig } from "../run/create-rig.js";
import { openStore } from "../store/store.js";
import { startServer } from "./start-server.js";

/** What to serve: a bundle's file, or else a project's folder. */
export interface ServeSource {
  bundle?: string;
  project?: string;
  /** Default: `.modelrig`, beside the project or bundle. */
  stateDir?: string;
}

/** Under the 30 s after which most orchestrators kill a process. */
const DRAIN_MS = 25_000;

/** Serves the routes and guards until the signal that `onListening` returns aborts, and lets open requests finish. */
export async function serveProject(
  source: ServeSource,
  options: Parameters<typeof startServer>[1],
  onListening: (url: string, routeCount: number) => AbortSignal,
): Promise<void> {
  const { config, routes, stateDir, project } = load(source);
  const guards = buildGuards({ ...config, keepIn: project });
  const store = await openStore(source.stateDir ?? stateDir, config.retention);
  const rig = createRig({ config, routes, store });
  try {
    const server = await startServer({ routes, rig, guards, config, store, log: stderrLog }, options);
    await once(onListening(server.url, routes.length), "abort");
    await server.drain(DRAIN_MS);
  } finally {
    await rig.close();
    store.close();
  }
}

function load({ bundle, project: folder }: ServeSource) {
  if (bundle === undefined) {
    const project = loadProject(folder);
    return { ...project, project, routes: loadRoutes(project) };
  }
  if (folder !== undefined) throw new ModelrigError("serve/two-sources", "Give a bundle or --project, not both.");
  return { ...loadBundle(bundle), project: undefined, stateDir: join(dirname(bundle), ".modelrig") };
}
