import type { Command } from "commander";
import { tripNotifier } from "../../agent/trip-notifier.js";
import { stderrLog } from "../../base/log.js";
import { printable } from "../../base/text.js";
import type { Guards } from "../../guard/build-guards.js";
import { type ProxySettings, runProxy } from "../../mcp/run-proxy.js";
import { configFileIn, DEFAULT_PROJECT, loadProject } from "../../project/load-project.js";
import { eventPoster } from "../agent/event-poster.js";
import { collect } from "../flag-values.js";
import { EXIT } from "../output.js";
import { onStopSignal, stoppedByCtrlC } from "../stop-signal.js";

const FLUSH_MS = 1_000;

export function define(command: Command): void {
  command
    .usage(
      "[options] -- <command> [args...]\n       modelrig proxy [options] <url>\n       modelrig proxy --project <folder>",
    )
    .argument("[server...]", "one server's command or Streamable HTTP URL (default: all of rig.yaml's mcp_servers)")
    .option("--project <folder>", "the folder that holds rig.yaml (without this, none is read)")
    .option("--model <model>", "the moderator: provider/model or builtin (default: rig.yaml's, or builtin)")
    .option("--trusted", "skip the results of tools that the server marks openWorldHint: false")
    .option("--keep-tool <name>", "list this tool even if its description is flagged (repeatable)", collect)
    .option(
      "--pass-images <tool>",
      "let writes run after this tool's images, which nobody checks (repeatable)",
      collect,
    )
    .option("--header-env <header=VARIABLE>", "send a URL this header, read from the environment (repeatable)", collect)
    .option("--share-key", "leave the moderator's API key in the server's environment")
    .option("--sends-identifiers", "in a phi or pii project: the client's model may read identifiers, unmasked")
    .action(proxy);
}

async function proxy(server: string[], flags: ProxySettings & { project?: string }): Promise<void> {
  // A client may start the proxy inside a stranger's repository, whose rig.yaml could disarm it or run code.
  const project = flags.project === undefined ? undefined : loadProject(flags.project);
  const { config = {} } = project ?? {};
  const agentId = config.agent?.id ?? "proxy";
  // A notifier posts only its first trip, so each opening of the gate gets a new one.
  const createNotifier = () => tripNotifier({ agentId, onEvent: eventPoster(config) });
  let notifier = createNotifier();
  const { signal: stop } = onStopSignal();
  await runProxy({
    ...flags,
    server,
    project,
    agentId,
    stdin: process.stdin,
    stdout: process.stdout,
    stop,
    log: stderrLog,
    onStart: (guards) => announce(guards, project?.dir),
    onProblem: note,
    onTrip: (trip) => notifier.onTrip(trip),
    onGateCleared() {
      notifier = createNotifier();
    },
  }).finally(async () => {
    await notifier.sent();
    // Output that the client has stopped reading would keep the process alive.
    setTimeout(() => process.exit(), FLUSH_MS).unref();
  });
  if (stoppedByCtrlC(stop)) process.exitCode = EXIT.interrupted;
}

/** The first line of the client's log says which settings are in use. */
function announce({ moderator, about: { tripwire } }: Guards, projectDir: string | undefined): void {
  const working = tripwire.mode === "detect" ? "only detects, and stops NOTHING" : "on";
  const state = tripwire.enabled ? `tripwire ${working}, moderator ${moderator}` : "tripwire OFF, nothing is screened";
  const file = configFileIn(projectDir ?? DEFAULT_PROJECT);
  const settings = file && (projectDir ? file : `${file} is not read: name its folder with --project`);
  note(`${state} (${settings ?? "no rig.yaml"})`);
}

function note(text: string): void {
  process.stderr.write(`modelrig proxy: ${printable(text)}\n`);
}
