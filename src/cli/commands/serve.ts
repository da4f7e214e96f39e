import { once } from "node:events";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { ModelrigError } from "../../base/errors.js";
import { stderrLog } from "../../base/log.js";
import { buildGuards } from "../../guard/build-guards.js";
import { loadBundle } from "../../project/bundle.js";
import { loadProject } from "../../project/load-project.js";
import { loadRoutes } from "../../project/load-routes.js";
import { counted } from "../../report/format.js";
import { createRig } from "../../run/create-rig.js";
import { startServer } from "../../serve/start-server.js";
import { openStore } from "../../store/store.js";
import { collectList, projectOption, wholeNumber } from "../flag-values.js";
import { EXIT } from "../output.js";
import { onStopSignal, stoppedByCtrlC } from "../stop-signal.js";

interface ServeFlags {
  host: string;
  port: number;
  allowHost?: string[];
  maxBodyMb: number;
  maxConcurrent: number;
  stateDir?: string;
  project?: string;
}

/** Under the 30 s after which most orchestrators kill a process. */
const DRAIN_MS = 25_000;

export function define(command: Command): void {
  command
    .argument("[bundle]", "a file written by `modelrig export` (default: the project)")
    .option("--host <address>", "any but a loopback address needs MODELRIG_TOKEN", "127.0.0.1")
    .option("--port <n>", "0 picks a free one", wholeNumber(0, 65_535), 8787)
    .option("--allow-host <names>", "host names that callers may use, besides localhost", collectList)
    .option("--max-body-mb <n>", "the largest request body", wholeNumber(1, 256), 8)
    .option("--max-concurrent <n>", "requests in flight; further ones get 429", wholeNumber(1, 100_000), 128)
    .option("--state-dir <folder>", "where receipts go (default: .modelrig, beside the project or bundle)")
    .addOption(projectOption())
    .action(serve);
}

async function serve(bundle: string | undefined, flags: ServeFlags): Promise<void> {
  const { config, routes, stateDir } = load(bundle, flags.project);
  const guards = buildGuards(config);
  const store = await openStore(flags.stateDir ?? stateDir);
  const rig = createRig({ config, routes, store });
  try {
    const server = await startServer(
      { routes, rig, guards, config, store, log: stderrLog },
      {
        host: flags.host,
        port: flags.port,
        token: process.env.MODELRIG_TOKEN || undefined,
        allowedHosts: flags.allowHost ?? [],
        maxBodyBytes: flags.maxBodyMb * 1024 * 1024,
        maxConcurrent: flags.maxConcurrent,
      },
    );
    const { signal: stop } = onStopSignal();
    process.stdout.write(`Serving ${counted(routes.length, "route")} and both guards at ${server.url}\n`);
    await once(stop, "abort");
    if (stoppedByCtrlC(stop)) process.exitCode = EXIT.interrupted;
    await server.drain(DRAIN_MS);
  } finally {
    await rig.close();
    store.close();
  }
}

function load(bundle: string | undefined, folder: string | undefined) {
  if (bundle === undefined) {
    const project = loadProject(folder);
    return { ...project, routes: loadRoutes(project) };
  }
  if (folder !== undefined) throw new ModelrigError("serve/two-sources", "Give a bundle or --project, not both.");
  return { ...loadBundle(bundle), stateDir: join(dirname(bundle), ".modelrig") };
}
