import type { Command } from "commander";
import { counted } from "../../report/format.js";
import { serveProject } from "../../serve/serve-project.js";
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
  const options = {
    host: flags.host,
    port: flags.port,
    token: process.env.MODELRIG_TOKEN || undefined,
    allowedHosts: flags.allowHost ?? [],
    maxBodyBytes: flags.maxBodyMb * 1024 * 1024,
    maxConcurrent: flags.maxConcurrent,
  };
  await serveProject({ bundle, project: flags.project, stateDir: flags.stateDir }, options, (url, routeCount) => {
    const { signal } = onStopSignal();
    signal.onabort = () => {
      if (stoppedByCtrlC(signal)) process.exitCode = EXIT.interrupted;
    };
    process.stdout.write(`Serving ${counted(routeCount, "route")} and both guards at ${url}\n`);
    return signal;
  });
}
