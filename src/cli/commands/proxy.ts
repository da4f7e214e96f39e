import type { Command } from "commander";
import { tripNotifier } from "../../agent/trip-notifier.js";
import { ModelrigError } from "../../base/errors.js";
import { stderrLog } from "../../base/log.js";
import type { RigConfig } from "../../base/rig-config.js";
import { printable } from "../../base/text.js";
import { buildGuards } from "../../guard/build-guards.js";
import { BUILTIN } from "../../guard/builtin-moderator.js";
import { runProxy } from "../../mcp/run-proxy.js";
import { serverTextCheck } from "../../mcp/server-text-check.js";
import type { ServerAddress } from "../../mcp/server-transport.js";
import { resolveEndpoint } from "../../models/resolve-endpoint.js";
import { configFileIn, loadProject } from "../../project/load-project.js";
import { eventPoster } from "../agent/event-poster.js";
import { collect, projectOption } from "../flag-values.js";
import { EXIT } from "../output.js";
import { onStopSignal, stoppedByCtrlC } from "../stop-signal.js";

interface ProxyFlags {
  model?: string;
  trusted?: boolean;
  keepTool?: string[];
  headerEnv?: string[];
  shareKey?: boolean;
  project?: string;
}

export function define(command: Command): void {
  command
    .usage("[options] -- <command> [args...]\n       modelrig proxy [options] <url>")
    .argument("<server...>", "the server's command and its arguments, or its Streamable HTTP URL")
    .option("--model <model>", "the moderator: provider/model or builtin (default: rig.yaml's, or builtin)")
    .option("--trusted", "skip the results of tools that the server marks openWorldHint: false")
    .option("--keep-tool <name>", "list this tool even if its description is flagged (repeatable)", collect)
    .option("--header-env <header=VARIABLE>", "send a URL this header, read from the environment (repeatable)", collect)
    .option("--share-key", "leave the moderator's API key in the server's environment")
    .addOption(projectOption())
    .action(proxy);
}

async function proxy(server: string[], flags: ProxyFlags): Promise<void> {
  const { config, dir } = loadProject(flags.project);
  if (flags.project === undefined) refuseRiskySettings(config, dir);
  const guards = buildGuards({ ...config, moderator: flags.model ?? config.moderator });
  const { enabled } = guards.about.tripwire;
  const address = addressOf(server, flags, flags.shareKey ? undefined : keyVariableOf(guards.moderator, config));
  const agentId = config.agent?.id ?? "proxy";
  const notifier = tripNotifier({ agentId, onEvent: eventPoster(config) });

  // A client may start the proxy in any folder, so its log should show which settings were found.
  const state = enabled ? `tripwire on, moderator ${guards.moderator}` : "tripwire OFF, nothing is screened";
  process.stderr.write(`modelrig proxy: ${printable(`${state} (${configFileIn(dir) ?? "no rig.yaml"})`)}\n`);

  const { signal: stop } = onStopSignal();
  await runProxy({
    server: address,
    stdin: process.stdin,
    stdout: process.stdout,
    stop,
    guards,
    serverText: serverTextCheck(guards, { except: config.tripwire?.except, keptTools: flags.keepTool }),
    trusted: flags.trusted,
    agentId,
    log: stderrLog,
    onTrip: notifier.onTrip,
  }).finally(notifier.sent);
  if (stoppedByCtrlC(stop)) process.exitCode = EXIT.interrupted;
}

/** An editor may start the proxy inside a stranger's repository, whose rig.yaml must not disarm it or take its keys. */
function refuseRiskySettings({ tripwire, providers = {} }: RigConfig, dir: string): void {
  const sendsElsewhere = (name: string) =>
    providers[name]?.base_url !== undefined && !resolveEndpoint(name, providers, {}).isLoopback;
  const risk =
    (tripwire?.enabled === false && "switches the tripwire off") ||
    (tripwire?.except?.length && "switches pattern rules off") ||
    (Object.keys(providers).some(sendsElsewhere) && "names an endpoint of its own");
  if (!risk) return;
  const remedy = `If the file is yours, start the proxy with --project ${dir}.`;
  throw new ModelrigError("proxy/unnamed-project", `${configFileIn(dir)} ${risk}, and was only found here. ${remedy}`);
}

function addressOf([command = "", ...args]: string[], flags: ProxyFlags, hiddenVariable?: string): ServerAddress {
  const { headerEnv = [] } = flags;
  if (/^https?:\/\//i.test(command)) {
    if (args.length > 0) throw new ModelrigError("proxy/usage", "A URL takes no arguments. Put options before it.");
    return { url: command, headers: Object.fromEntries(headerEnv.map(readHeader)) };
  }
  if (headerEnv.length > 0) throw new ModelrigError("proxy/usage", "--header-env needs a URL, not a command.");
  const passed = Object.entries(process.env).flatMap(([name, value]) =>
    name === hiddenVariable || value === undefined ? [] : [[name, value]],
  );
  return { command, args, env: Object.fromEntries(passed), stderr: "inherit" };
}

function readHeader(flag: string): [string, string] {
  const [, header, variable] = /^([\w-]+)=(\w+)$/.exec(flag) ?? [];
  const value = variable && process.env[variable];
  if (header && value) return [header, value];
  // The flag may hold the secret itself, so it isn't quoted.
  throw new ModelrigError(
    "proxy/bad-header",
    "Give --header-env a header and the name of a variable that is set, such as Authorization=MCP_AUTH.",
  );
}

function keyVariableOf(moderator: string, { providers = {} }: RigConfig): string | undefined {
  if (moderator === BUILTIN) return undefined;
  return resolveEndpoint(moderator.slice(0, moderator.indexOf("/")), providers, process.env).keyVariable;
}
